"""The agent's side: answer the world's calls until it hangs up."""

import faulthandler
import os
import signal
import time
from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar

import numpy as np

from platepatrol.agents import PrivilegedAgent
from platepatrol.contest.contestant import AgentError, LocalContestant
from platepatrol.contest.entrants.loading import make_agent
from platepatrol.contest.isolation.blame import disk_error_behind, has_lost_a_child
from platepatrol.contest.isolation.protocol import Begin, Call, Line
from platepatrol.contest.isolation.shared_frames import SPARE, SharedFrames

SHOW_STACK = signal.SIGUSR1

Answer = TypeVar("Answer")


def serve(begin: Begin, line: Line, frame_file: int, log: int) -> None:
    for stream in (1, 2):
        os.dup2(log, stream)
    faulthandler.enable()
    faulthandler.register(SHOW_STACK)
    os.chdir(begin.folder)
    os.environ["PWD"] = str(begin.folder)

    def timed(call: Call, method: Callable[..., Answer], *arguments: Any) -> Answer:
        """The world stops a call that runs on. This makes the limit exact for one that ends."""
        began = time.process_time()
        answer = method(*arguments)
        if time.process_time() - began > call.seconds(begin.limits):
            raise call.overtime(begin.limits)
        return answer

    contestant = LocalContestant(partial(make_agent, begin.entrant))
    try:
        equipment = timed(Call.LOAD, contestant.load)
        if isinstance(contestant.agent, PrivilegedAgent):
            raise AgentError(
                "A PrivilegedAgent could read the seeds, so an evaluation does not take it. "
                "Subclass Agent, or use `platepatrol run`."
            )
        frames, slot = SharedFrames(frame_file, equipment.camera_size), 0
        line.send(equipment)
        timed(Call.RESET, contestant.reset, *line.receive())
        line.send(None)
        while True:
            frame = frames.lend(slot)  # while the world is drawing in it
            now, readings = line.receive()
            seen = {"camera": frame.copy() if slot == SPARE else frame, "time": np.array(now)}
            command = timed(Call.ACT, contestant.act, seen | readings)
            del frame, seen  # so that the slot is free, unless the agent has kept its frame
            slot = frames.free_slot()
            fields = command.speed, command.turn, command.report, command.finished
            line.send((fields, slot, contestant.thinking_seconds))
    except AgentError as failure:
        failure.disk_error = disk_error_behind(failure)
        failure.is_doubtful = has_lost_a_child(failure)
        line.send(failure)
