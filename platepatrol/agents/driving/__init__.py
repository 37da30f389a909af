"""The perception and control that `scripted` and `explorer` share. Start at `agent.py`."""
