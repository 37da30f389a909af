"""Files, formats and processes."""
