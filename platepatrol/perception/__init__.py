"""Arrays in, findings out. Nothing here knows of the simulator, so it runs on anybody's images."""
