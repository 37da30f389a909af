"""The games, and the road rules that they share."""
