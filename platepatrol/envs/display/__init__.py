"""Showing an episode to a person."""
