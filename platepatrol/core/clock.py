"""The steps of simulated time."""

FRAME_RATE = 15
"""Frames a second. An agent gives one command for each frame."""
TICKS = 4
"""Steps of the physics in one frame."""
TICK = 1 / (FRAME_RATE * TICKS)
"""The length of one step of the physics, in seconds."""
