"""The oracle: ground truth, under the same rules. It is never ranked."""

from platepatrol.agents.oracle.agent import OracleAgent

__all__ = ["OracleAgent"]
