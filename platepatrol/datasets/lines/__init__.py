"""Making and training the line network, which finds the characters of a plate."""
