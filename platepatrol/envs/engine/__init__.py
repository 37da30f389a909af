"""The simulator. It knows entities, terrain, robots and tasks, and no game."""
