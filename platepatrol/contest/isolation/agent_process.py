"""The agent's side: answer the world's calls until it hangs up."""

import faulthandler
import os
import signal
import time
from collections.abc import Callable
from functools import partial
from multiprocessing.connection import Connection
from typing import Any, TypeVar

import numpy as np

from platepatrol.contest.contestant import AgentError, LocalContestant
from platepatrol.contest.entrants.loading import make_agent
from platepatrol.contest.isolation.blame import has_lost_a_child, machine_error_behind
from platepatrol.contest.isolation.protocol import Begin, Call
from platepatrol.contest.isolation.shared_frames import SharedFrames

SHOW_STACK = signal.SIGUSR1

Answer = TypeVar("Answer")


def serve(begin: Begin, line: Connection, frame_file: int, log: int) -> None:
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
        frames, slot = SharedFrames(frame_file, equipment.camera_size), 0
        line.send(equipment)
        timed(Call.RESET, contestant.reset, *line.recv())
        line.send(None)
        while True:
            now, readings = line.recv()
            observation = {"camera": frames.frame_to_keep(slot), "time": np.array(now)} | readings
            command = timed(Call.ACT, contestant.act, observation)
            del observation  # so that its slot is free, unless the agent has kept the frame
            slot = frames.free_slot()
            fields = command.speed, command.turn, command.report, command.finished
            line.send((fields, slot, contestant.thinking_seconds))
    except AgentError as failure:
        if error := machine_error_behind(failure):
            failure.machine_error = os.strerror(error.errno or 0)
        failure.is_doubtful = has_lost_a_child(failure)
        line.send(failure)
