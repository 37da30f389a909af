"""Importing an agent, and making one."""

import importlib
import inspect
import os
import sys
from pathlib import Path
from types import ModuleType

from platepatrol.agents import Agent
from platepatrol.contest.entrants.naming import TEAM_FILE, Entrant
from platepatrol.core.errors import InputError
from platepatrol.support.user_code import import_file


def make_agent(entrant: Entrant) -> Agent:
    """This gives the process over to the agent, as if Python had been started on its file."""
    sys.argv[:], sys.orig_argv[1:] = [entrant.module], [entrant.module]
    if entrant.folder:
        os.chdir(entrant.folder)
        sys.path.insert(0, str(entrant.folder))
    is_missing = entrant.owns_folder and not Path(entrant.module).exists()
    if is_missing and (versions := sorted(map(str, Path().glob(f"*/{TEAM_FILE}")))):
        raise InputError(f"The folder has several agents: {', '.join(versions)}. Keep one.")
    name = entrant.module
    module = import_file(Path(name)) if entrant.is_file else importlib.import_module(name)
    agent_class = (_named_class if entrant.class_name else _only_class)(module, entrant)
    if inspect.isabstract(agent_class):
        missing = " or ".join(f"`{name}`" for name in sorted(agent_class.__abstractmethods__))
        raise InputError(
            f"{agent_class.__name__} has no {missing} method. Add one, or check its spelling."
        )
    try:
        inspect.signature(agent_class).bind()
    except TypeError:
        raise InputError(
            f"{agent_class.__name__} is made without arguments. Give those of `__init__` defaults."
        ) from None
    return agent_class()


def _named_class(module: ModuleType, entrant: Entrant) -> type[Agent]:
    found = getattr(module, str(entrant.class_name), None)
    if found is None:
        choices = ", ".join(agent.__name__ for agent in _agent_classes(module)) or "none"
        raise InputError(
            f"{entrant.module} has no class {entrant.class_name}. Its agents are: {choices}."
        )
    if not (isinstance(found, type) and issubclass(found, Agent)):
        raise InputError(
            f"{entrant.class_name} is not an Agent. Write `class {entrant.class_name}(Agent):`."
        )
    return found


def _only_class(module: ModuleType, entrant: Entrant) -> type[Agent]:
    """The file's own agent, or else the one that it imports, leaving out mere base classes."""
    classes = _agent_classes(module)
    own = [c for c in classes if c.__module__ == module.__name__]
    classes = own or [c for c in classes if not inspect.isabstract(c)]
    classes = [c for c in classes if not any(c in other.__mro__[1:] for other in classes)]
    if not classes:
        raise InputError(
            f"{entrant.module} has no Agent class. "
            "Write `class Mine(Agent):` after `from platepatrol import Agent`."
        )
    if len(classes) > 1:
        names = ", ".join(agent.__name__ for agent in classes)
        raise InputError(
            f"{entrant.module} has several agents: {names}. Name one, "
            f"as in {entrant.module}:{classes[0].__name__}."
        )
    return classes[0]


def _agent_classes(module: ModuleType) -> list[type[Agent]]:
    classes = dict.fromkeys(m for m in vars(module).values() if isinstance(m, type))
    return [c for c in classes if issubclass(c, Agent) and c is not Agent]
