"""Labelled point clouds, and training the classifier on them."""
