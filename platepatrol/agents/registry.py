"""The table of shipped agents, which is all that the contest knows of them."""

from pkgutil import resolve_name

SHIPPED = {
    "textbook": "platepatrol.agents.textbook:TextbookAgent",
    "explorer": "platepatrol.agents.explorer:ExplorerAgent",
    "scripted": "platepatrol.agents.scripted:ScriptedAgent",
    "random": "platepatrol.agents.random_agent:RandomAgent",
    "oracle": "platepatrol.agents.oracle:OracleAgent",
}
"""Each agent's class by its name, written as an entry point would give it."""
TRUSTED = {SHIPPED["oracle"]}
"""The privileged agents that an evaluation may run in the world's process, beside the seeds."""


def preload() -> None:
    """Load the agents and the perception that any agent may use, once for all later forks."""
    from platepatrol.agents.driving.localisation import warm_up

    for target in SHIPPED.values():
        if target not in TRUSTED:
            resolve_name(target)
    warm_up()
