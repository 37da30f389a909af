"""The agent's side: answer the world's calls until it hangs up."""

import faulthandler
import os
import signal
from functools import partial
from multiprocessing.connection import Connection

import numpy as np

from platepatrol.contest.contestant import AgentError, LocalContestant
from platepatrol.contest.entrants.loading import make_agent
from platepatrol.contest.entrants.naming import Entrant
from platepatrol.contest.isolation.shared_frames import SharedFrames

SHOW_STACK = signal.SIGUSR1


def serve(entrant: Entrant, line: Connection, frame_file: int, log: int) -> None:
    for stream in (1, 2):
        os.dup2(log, stream)
    faulthandler.enable()
    faulthandler.register(SHOW_STACK)
    contestant = LocalContestant(partial(make_agent, entrant))
    try:
        equipment = contestant.load()
        frames, slot = SharedFrames(frame_file, equipment.camera_size), 0
        line.send(equipment)
        contestant.reset(*line.recv())
        line.send(None)
        while True:
            time, readings = line.recv()
            command = contestant.act(
                {"camera": frames.frame_to_keep(slot), "time": np.array(time)} | readings
            )
            slot = frames.free_slot()
            fields = command.speed, command.turn, command.report, command.finished
            line.send((fields, slot, contestant.thinking_seconds))
    except AgentError as failure:
        line.send(failure)
