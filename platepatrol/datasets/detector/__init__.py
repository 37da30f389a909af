"""Training the CNN detector."""
