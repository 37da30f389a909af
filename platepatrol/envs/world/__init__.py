"""What exists and how it moves: track, props, traffic and the robot."""
