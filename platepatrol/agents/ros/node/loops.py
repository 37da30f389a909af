"""Making busy loops take simulated time. Each `while` in the team's code gets a call at its top.

A loop that spins until a callback sets a flag would otherwise stop the world for ever. A loop that
only computes must stay free, and so the kinds are told apart by what the loop's own text does.
"""

import ast
from collections.abc import Callable, Iterator
from enum import IntEnum

from platepatrol.agents.ros.node.scheduler import scheduler
from platepatrol.core.clock import TICK

FREE_LAPS, LAP_GROWTH = 10, 0.00025
"""After so many laps, each lap of a waiting loop takes so many seconds more, up to a tick."""
FREE_WORK, LAPS_IN_A_TICK = 100_000, 5000
"""A loop that seems to compute takes time only after so many laps, in case it is really waiting."""
HOOK = "_platepatrol_loop"
"""The name by which the rewritten code calls `laps`."""

_TAKES_AN_ITEM = {"pop", "popleft", "heappop", "remove", "next", "read", "readline"}


class Kind(IntEnum):
    """What a `while` loop is for."""

    COUNTS = 0
    """Each lap steps something in its test, as in `while i < n: ...; i += 1`."""
    SEARCHES = 1
    """It steps something and can end itself. It is waiting only if it polls or publishes."""
    WAITS = 2
    """It ends only when something else changes, or never."""


def with_timed_loops(tree: ast.Module) -> ast.Module:
    """The same code, with `HOOK` called before each test of a `while`."""
    return ast.fix_missing_locations(_Rewriter().visit(tree))  # type: ignore[no-any-return]


def laps(kind: int) -> Callable[[], bool]:
    """What one run of a loop calls before each lap. It always returns True."""
    return _laps(Kind(kind)).__next__


def _laps(kind: Kind) -> Iterator[bool]:
    yield True
    while not scheduler.has_this_thread:
        yield True
    turn, now, waited, worked = scheduler.current, scheduler.now, 0, 0
    polls, may_poll = turn.polls - 1, kind is Kind.SEARCHES
    always_waits = kind is Kind.WAITS
    while True:
        if scheduler.now != now:  # it has slept of its own accord
            waited = worked = 0
        elif always_waits or (may_poll and turn.polls != polls):
            waited += 1
            if waited > FREE_LAPS:
                scheduler.wait(seconds=min((waited - FREE_LAPS) * LAP_GROWTH, TICK))
        else:
            worked += 1
            if worked > FREE_WORK and not worked % LAPS_IN_A_TICK:
                scheduler.wait(seconds=TICK)
        now, polls = scheduler.now, turn.polls
        yield True


class _Rewriter(ast.NodeTransformer):
    def visit_FunctionDef(self, node: ast.FunctionDef) -> ast.AST:
        is_compiled = any("jit" in ast.unparse(decorator) for decorator in node.decorator_list)
        return node if is_compiled else self.generic_visit(node)

    def visit_While(self, node: ast.While) -> list[ast.stmt]:
        kind, name = kind_of(node), f"{HOOK}_{node.lineno}"
        self.generic_visit(node)
        begin = ast.Call(ast.Name(HOOK, ast.Load()), [ast.Constant(kind.value)], [])
        node.test = ast.BoolOp(ast.And(), [ast.Call(ast.Name(name, ast.Load()), [], []), node.test])
        return [ast.copy_location(ast.Assign([ast.Name(name, ast.Store())], begin), node), node]


def kind_of(loop: ast.While) -> Kind:
    """What a loop is for, as far as its text shows."""
    inside, tested = list(ast.walk(loop)), _variables(loop.test)
    always = (getattr(statement, "value", None) or statement for statement in loop.body)
    stepped = {_stepped(node) for node in (*loop.body, *always)}
    if stepped & tested or any(isinstance(n, ast.Yield | ast.YieldFrom) for n in inside):
        return Kind.COUNTS
    changed = {ast.unparse(n) for n in inside if isinstance(getattr(n, "ctx", None), ast.Store)}
    steps = set(filter(None, map(_stepped, inside)))
    leaves = any(isinstance(node, ast.Break | ast.Return | ast.Raise) for node in inside)
    return Kind.SEARCHES if steps and (leaves or (changed | steps) & tested) else Kind.WAITS


def _variables(expression: ast.AST) -> set[str]:
    """Such as `i`, `self` and `self.row`."""
    return {ast.unparse(n) for n in ast.walk(expression) if isinstance(n, ast.Name | ast.Attribute)}


def _stepped(node: ast.AST) -> str:
    """What a piece of code moves on by a step, as `i += 1` and `stack.pop()` do; or nothing."""
    match node:
        case ast.AugAssign(target=target):
            return ast.unparse(target)
        case ast.Assign(targets=[target], value=value) if ast.unparse(target) in _variables(value):
            return ast.unparse(target)
        case ast.Call(func=ast.Attribute(value=owner, attr=name), args=arguments):
            if name in _TAKES_AN_ITEM:
                return ast.unparse(arguments[0] if name == "heappop" and arguments else owner)
    return ""
