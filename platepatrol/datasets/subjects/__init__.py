"""The network that says whether a snapshot has a subject at all, and in which world."""
