"""What every other package builds on: array types, geometry, optics, errors and compiling."""
