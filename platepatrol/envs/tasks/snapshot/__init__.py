"""Walking through a world in first person, and being told what each picture is of."""
