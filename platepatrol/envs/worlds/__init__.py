"""What the games are played in: props, themes, robots, tracks and the meadow."""
