"""Training the HOG vehicle detector."""
