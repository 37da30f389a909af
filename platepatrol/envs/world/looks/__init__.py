"""How things look: meshes and textures, all made in code."""
