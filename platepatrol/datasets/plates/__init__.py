"""Training the network that reads one character of a plate."""
