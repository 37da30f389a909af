"""The Gymnasium environments, their referee, their world and its renderers."""
