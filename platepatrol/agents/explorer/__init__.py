"""The explorer: any town, by camera and clock, without a map."""

from platepatrol.agents.explorer.agent import ExplorerAgent

__all__ = ["ExplorerAgent"]
