"""Places to walk through in first person, and what a picture taken there is of."""
