"""What runs in a node's own process: its code, its threads, and the stand-ins for ROS."""
