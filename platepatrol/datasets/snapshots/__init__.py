"""Taking snapshots of objects by hand, and the folders that they are kept in."""
