"""Learning to drive: cover as much road as possible."""
