"""The agent interface, and the agents that ship with the package."""

from platepatrol.agents.interface import Agent, Briefing, Command, Observation, PrivilegedAgent
from platepatrol.agents.sketch import Sketch

__all__ = ["Agent", "Briefing", "Command", "Observation", "PrivilegedAgent", "Sketch"]
