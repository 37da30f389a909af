"""The agent's side: answer the world's calls until it hangs up."""

import faulthandler
import mmap
import os
import signal
from functools import partial
from multiprocessing.connection import Connection

import numpy as np

from platepatrol.contest.contestant import AgentError, LocalContestant
from platepatrol.contest.entrants.loading import make_agent
from platepatrol.contest.entrants.naming import Entrant

SHOW_STACK = signal.SIGUSR1


def serve(entrant: Entrant, line: Connection, frame_file: int, log: int) -> None:
    for stream in (1, 2):
        os.dup2(log, stream)
    faulthandler.enable()
    faulthandler.register(SHOW_STACK)
    contestant = LocalContestant(partial(make_agent, entrant))
    try:
        width, height = contestant.load()
        line.send((width, height))
        line.send(contestant.reset(*line.recv()))  # type: ignore[func-returns-value]
        frame = np.frombuffer(mmap.mmap(frame_file, width * height * 3), np.uint8).reshape(
            height, width, 3
        )
        while True:
            time = line.recv()
            command = contestant.act({"camera": frame.copy(), "time": np.array(time)})
            line.send(
                (
                    command.speed,
                    command.turn,
                    command.report,
                    command.finished,
                    contestant.thinking_seconds,
                )
            )
    except AgentError as failure:
        line.send(failure)
