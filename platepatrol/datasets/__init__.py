"""Making labelled data, and training on it."""

from collections.abc import Callable

Progress = Callable[[str, int, int], None]
"""Told the present stage, the steps done in it, and their number."""
