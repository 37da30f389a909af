"""The Gymnasium environment that plays any task."""
