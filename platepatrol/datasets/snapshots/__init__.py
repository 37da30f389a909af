"""Snapshots of objects: taking them, filing them, and training and scoring classifiers on them."""
