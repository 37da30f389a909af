"""A thread in real time, which says where a node is stuck, and ends one that has been orphaned."""

import os
import sys
import traceback
from _thread import start_new_thread
from time import process_time, sleep

from platepatrol.agents.ros.node import importing
from platepatrol.agents.ros.node.link import link
from platepatrol.agents.ros.node.scheduler import scheduler
from platepatrol.agents.ros.times import SECOND

LOOKS_EVERY = 0.5
PATIENCE = 4.0, 9.0
"""Seconds of processor time, and real seconds, in one turn. Both are just inside `evaluate`'s."""
PATIENCE_WHILE_LOADING = 50.0, 60.0


def start() -> None:
    """Begin to watch. Call it in the node's process."""
    start_new_thread(_watch, (os.getppid(),))


def _watch(parent: int) -> None:
    moment, began, waited = None, 0.0, 0.0
    while os.getppid() == parent:
        sleep(LOOKS_EVERY)
        waited += LOOKS_EVERY
        if moment != scheduler.now or not link.has_turn or "pdb" in sys.modules:
            moment, began, waited = scheduler.now, process_time(), 0.0
        most_work, most_wait = PATIENCE if moment else PATIENCE_WHILE_LOADING
        if process_time() - began > most_work or waited > most_wait:
            _say_where()
            began = waited = float("nan")  # once for each moment
    link.exit()


def _say_where() -> None:
    frame = sys._current_frames().get(scheduler.running or 0)
    stack = traceback.extract_stack(frame) if frame else []
    for place in [each for each in stack if importing.is_teams(each.filename)][-1:]:
        print(
            f"[WARN] Time has stood still at {scheduler.now / SECOND:.2f} s, in {place.filename}, "
            f"line {place.lineno}. If that waits for another thread or node, add rospy.sleep(0.01) "
            "to its loop.",
            file=sys.stderr,
        )
