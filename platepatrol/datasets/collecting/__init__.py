"""Collecting labelled datasets without a window."""
