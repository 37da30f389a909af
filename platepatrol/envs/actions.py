"""The competition's action, and how it stands for a speed, a turn, a report and a finish."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
from gymnasium import spaces

from platepatrol.core.errors import InputError
from platepatrol.core.plates import ALPHABET, PLATE_SLOTS, tidy_plate
from platepatrol.envs.rules import MAX_SPEED, MAX_TURN

Action = dict[str, Any]
Report = tuple[int, str]

NO_REPORT = 0
OTHER_STALL = 100
"""Stands for every number that no stall can have, so that the referee gets to log it."""
SYMBOLS = ALPHABET + "?"
"""The last stands for any other character, or for a missing one."""

_LENGTH = len(PLATE_SLOTS)
_REPORT_SIZES = (OTHER_STALL + 1, *[len(SYMBOLS)] * _LENGTH)
_REPORT_RANGES = [range(size) for size in _REPORT_SIZES]


def drive_space() -> spaces.Space[Any]:
    return spaces.Box(-1.0, 1.0, (2,), np.float32)


def action_space() -> spaces.Dict:
    return spaces.Dict(
        drive=drive_space(),
        report=spaces.MultiDiscrete(list(_REPORT_SIZES)),
        finished=spaces.Discrete(2),
    )


def encode_action(speed: float, turn: float, report: Report | None, *, finished: bool) -> Action:
    codes = [NO_REPORT] * len(_REPORT_SIZES)
    if report is not None:
        stall, plate = report[0], tidy_plate(report[1])
        plate = plate.ljust(_LENGTH, "?") if len(plate) <= _LENGTH else "?" * _LENGTH
        codes = [stall if NO_REPORT < stall < OTHER_STALL else OTHER_STALL]
        codes += [SYMBOLS.index(character if character in SYMBOLS else "?") for character in plate]
    return {
        "drive": np.array([_clip(speed / MAX_SPEED), _clip(turn / MAX_TURN)], np.float32),
        "report": np.array(codes, np.int64),
        "finished": np.int64(finished),
    }


def checked_shares(values: Any, count: int, name: str) -> list[float]:
    """Values beyond -1 and 1 are held to them."""
    array = np.asarray(values)
    if array.shape == (count,) and array.dtype.kind in "fiu":
        shares = array.tolist()
        if all(map(math.isfinite, shares)):
            return [_clip(share) for share in shares]
    raise InputError(f"{name} must be {count} finite numbers from -1 to 1, not {values!r}.")


def decode_drive(drive: Any) -> tuple[float, float]:
    """Speed in m/s and turn in rad/s."""
    speed, turn = checked_shares(drive, 2, "`drive`")
    return speed * MAX_SPEED, turn * MAX_TURN


def decode_action(action: Mapping[str, Any]) -> tuple[float, float, Report | None, bool]:
    """Speed, turn, report, and whether the agent has finished."""
    if not isinstance(action, Mapping) or action.keys() != {"drive", "report", "finished"}:
        raise InputError(
            "An action is a dict of `drive`, `report` and `finished`. "
            "Make one with Command.to_action()."
        )
    codes = np.asarray(action["report"])
    if codes.shape != (len(_REPORT_SIZES),) or not all(
        map(range.__contains__, _REPORT_RANGES, codes.tolist())
    ):
        raise InputError(
            f"`report` must be five whole numbers from 0, below {_REPORT_SIZES}, not {codes}."
        )
    stall, *characters = map(int, codes.tolist())
    report = None if stall == NO_REPORT else (stall, "".join(SYMBOLS[code] for code in characters))
    return *decode_drive(action["drive"]), report, bool(action["finished"])


def _clip(share: float) -> float:
    return -1.0 if share < -1 else 1.0 if share > 1 else share
