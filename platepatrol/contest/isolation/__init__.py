"""Running an agent in a process apart from the world. This contains accidents, not attacks.

    world's process  --starts-->  host  --forks, for each episode-->  agent's process

The host has the libraries imported already, so an episode gets a fresh process in milliseconds.
It enforces the limits on memory and output, and the world those on time. It outlives a world that
is killed for long enough to clear up after it.
"""
