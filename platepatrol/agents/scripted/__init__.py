"""The scripted agent: the classic course by camera and clock."""

from platepatrol.agents.scripted.agent import ScriptedAgent

__all__ = ["ScriptedAgent"]
