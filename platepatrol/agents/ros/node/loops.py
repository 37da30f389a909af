"""Making busy loops take simulated time. Each loop in the team's code gets a call before each lap.

A loop that spins until a callback sets a flag would otherwise stop the world for ever, but one that
only computes must stay free. No other thread runs during a lap. So a loop is computing if its laps
change the variables that decide when it ends, and is waiting for somebody else if they do not.
"""

import ast
import re
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from queue import Queue
from typing import Any

import numpy as np

from platepatrol.agents.ros.node.scheduler import scheduler
from platepatrol.core.clock import TICK

FREE_LAPS, LAP_GROWTH = 10, 0.00025
"""After so many laps, each lap of a waiting loop takes so many seconds more, up to a tick."""
FREE_LAPS_IN_A_CALLBACK = 2000
"""A callback seldom waits in a loop that does not look at the clock."""
FREE_WORK, LAPS_IN_A_TICK = 100_000, 5000
"""A loop that seems to compute takes time only after so many laps, in case it is really waiting."""
HOOK = "_platepatrol_loop"
"""The name by which the rewritten code calls `laps`."""

_MOST_UNWATCHED = 256  # laps in a row, of a loop that has been computing for a while
_SMALL = 16  # items, in a container whose contents are watched and not only its length
_ENDLESS = re.compile(r"(itertools\.)?(count|cycle|repeat)\(")
_EXITS = ast.Break | ast.Return | ast.Raise

Variable = Callable[[], Any]


def with_timed_loops(tree: ast.Module) -> ast.Module:
    """The same code, with a call before each lap of a `while`, or of a `for` that has no end."""
    return ast.fix_missing_locations(_Rewriter().visit(tree))  # type: ignore[no-any-return]


def laps(*deciding: Variable) -> Callable[[], bool]:
    """What one run of a loop calls before each lap. It always returns True."""
    return _laps(deciding).__next__


def _laps(deciding: Sequence[Variable]) -> Iterator[bool]:
    for _ in range(FREE_LAPS):
        yield True
    while not scheduler.has_this_thread:
        yield True
    turn, waited, worked, unwatched = scheduler.current, 0, 0, 0
    while True:
        now, polls, before = scheduler.now, turn.polls, _values_of(deciding)
        yield True
        has_polled = turn.polls != polls
        if scheduler.now != now:  # it has slept of its own accord
            waited = worked = unwatched = 0
        elif _differ(before, _values_of(deciding), has_polled):
            for _ in range(unwatched):
                yield True
            earlier, worked = worked, worked + unwatched + 1
            waited, unwatched = 0, min(unwatched + 1, _MOST_UNWATCHED)
            if worked > FREE_WORK and worked // LAPS_IN_A_TICK > earlier // LAPS_IN_A_TICK:
                scheduler.wait(seconds=TICK)
        else:
            waited, unwatched = waited + 1, 0
            free = FREE_LAPS_IN_A_CALLBACK if turn.is_callback and not has_polled else 0
            if waited > free:
                scheduler.wait(seconds=min((waited - free) * LAP_GROWTH, TICK))


def _values_of(variables: Sequence[Variable]) -> list[Any]:
    values = []
    for variable in variables:
        try:
            values.append(_summary(variable()))
        except (NameError, AttributeError):  # it has yet to be set
            values.append(None)
    return values


def _summary(value: Any, depth: int = 2) -> Any:
    """Enough of a value to tell cheaply whether it has changed."""
    if isinstance(value, np.generic):
        return value.item()
    if isinstance(value, int | float | str | bytes):
        return value
    if isinstance(value, np.ndarray):
        return value.tobytes() if value.size <= _SMALL else value.shape
    if isinstance(value, list | tuple | dict | set | deque):
        items = value.values() if isinstance(value, dict) else value
        is_small = depth and len(value) <= _SMALL
        return [_summary(item, depth - 1) for item in items] if is_small else len(value)
    return len(value.queue) if isinstance(value, Queue) else None


def _differ(before: list[Any], after: list[Any], has_polled: bool) -> bool:
    """In a lap that has looked at the clock, a float that has changed is taken to be the time."""
    return any(
        repr(old) != repr(new) and not (has_polled and isinstance(new, float))
        for old, new in zip(before, after, strict=True)
    )


class _Rewriter(ast.NodeTransformer):
    def visit_FunctionDef(self, node: ast.FunctionDef) -> ast.AST:
        is_compiled = any("jit" in ast.unparse(decorator) for decorator in node.decorator_list)
        return node if is_compiled else self.generic_visit(node)

    def visit_For(self, node: ast.For) -> ast.AST | list[ast.stmt]:
        is_endless = _ENDLESS.match(ast.unparse(node.iter))
        return self.visit_While(node) if is_endless else self.generic_visit(node)

    def visit_While(self, node: ast.While | ast.For) -> ast.AST | list[ast.stmt]:
        if any(isinstance(inner, ast.Yield | ast.YieldFrom) for inner in ast.walk(node)):
            return self.generic_visit(node)  # whatever takes its items decides how long it runs
        name = f"{HOOK}_{node.lineno}"
        variables = ", ".join(f"lambda: {each}" for each in sorted(deciding_variables(node)))
        begin, lap = (_at(node, code) for code in (f"{name} = {HOOK}({variables})", f"{name}()"))
        self.generic_visit(node)
        if isinstance(node, ast.While):
            node.test = ast.BoolOp(ast.And(), [lap.value, node.test])
        else:
            node.body.insert(0, lap)
        return [begin, node]


def deciding_variables(loop: ast.While | ast.For) -> set[str]:
    """The variables in a loop's test, in the tests before its exits, and in what sets those."""
    test = loop.test if isinstance(loop, ast.While) else ast.Pass()
    if "is_shutdown" in ast.unparse(test):
        return set()
    tested = _variables(test)

    def behind(node: ast.AST, is_own: bool) -> set[str] | None:
        """The variables on the way to whatever in some code ends the loop; None if nothing does."""
        if isinstance(node, _EXITS):
            return set() if is_own or not isinstance(node, ast.Break) else None
        if isinstance(node, ast.Assign | ast.AugAssign | ast.AnnAssign):
            is_set = (n for n in ast.walk(node) if isinstance(getattr(n, "ctx", None), ast.Store))
            return _variables(node) if tested & set(map(ast.unparse, is_set)) else None
        is_own &= node is loop or not isinstance(node, ast.For | ast.While)
        inner = [behind(child, is_own) for child in ast.iter_child_nodes(node)]
        if all(found is None for found in inner):
            return None
        guard = _variables(node.test) if isinstance(node, ast.If) else set()
        return guard.union(*filter(None, inner))

    return tested | (behind(loop, True) or set())


def _variables(code: ast.AST) -> set[str]:
    """Such as `i`, `self` and `self.row`, which can be read again with no effect."""
    texts = (ast.unparse(n) for n in ast.walk(code) if isinstance(n, ast.Name | ast.Attribute))
    return {text for text in texts if re.fullmatch(r"[\w.]+", text)}


def _at(place: ast.stmt, code: str) -> Any:
    """A statement, which tracebacks and debuggers take to be on the first line of another."""
    (statement,) = ast.parse(code).body
    for node in ast.walk(statement):
        vars(node).update(
            lineno=place.lineno, end_lineno=place.lineno, col_offset=0, end_col_offset=0
        )
    return statement
