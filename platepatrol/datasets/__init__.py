"""Making labelled data, and training on it."""
