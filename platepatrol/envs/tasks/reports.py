"""A report of a plate, and how a command with one is written as an action."""

from typing import Any

import numpy as np

from platepatrol.core.plates import ALPHABET, PLATE_SLOTS, tidy_plate
from platepatrol.envs.engine.robot import SPEED_UNIT, TURN_UNIT, Robot, held

Action = dict[str, Any]
"""An action of `PlatePatrol-v0`: `drive`, `report` and `finished`."""
Report = tuple[int, str]
"""A stall's number and its plate."""

NO_REPORT = 0
OTHER_STALL = 100
"""Stands for every number that no stall can have, so that the referee gets to log it."""
SYMBOLS = ALPHABET + "?"
"""What a report's characters index. The last stands for any other, or for a missing one."""
REPORT_SIZES = (OTHER_STALL + 1, *[len(SYMBOLS)] * len(PLATE_SLOTS))
START = (NO_REPORT, *[SYMBOLS.index("?")] * len(PLATE_SLOTS))
"""The report that only starts the clock, on a track where that waits."""


def encode_action(
    speed: float,
    turn: float,
    report: Report | None,
    finished: bool,
    robot: Robot | type[Robot],
    *,
    started: bool = False,
) -> Action:
    """The action for a speed in m/s and a turn in rad/s, held to a robot's limits."""
    codes, length = list(START) if started else [NO_REPORT] * len(REPORT_SIZES), len(PLATE_SLOTS)
    if report is not None:
        stall, plate = report[0], tidy_plate(report[1])
        plate = plate.ljust(length, "?") if len(plate) <= length else "?" * length
        codes = [stall if NO_REPORT < stall < OTHER_STALL else OTHER_STALL]
        codes += [SYMBOLS.index(character if character in SYMBOLS else "?") for character in plate]
    drive = held(speed, robot.max_speed) / SPEED_UNIT, held(turn, robot.max_turn) / TURN_UNIT
    return {
        "drive": np.array(drive, np.float32),
        "report": np.array(codes, np.int64),
        "finished": np.int64(finished),
    }
