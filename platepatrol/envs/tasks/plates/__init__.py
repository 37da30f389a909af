"""The competition: read the plates, lap the outer loop, and touch nobody."""
