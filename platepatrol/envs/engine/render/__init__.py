"""Scene and camera in; colour, depth and object ids out."""
