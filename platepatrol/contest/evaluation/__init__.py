"""Ranking many agents on the same seeds."""
