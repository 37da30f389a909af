"""From an agent's name to its files and its class."""
