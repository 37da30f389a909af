"""How the `gazebo` theme draws each kind of prop, from measurements of the original competition."""
