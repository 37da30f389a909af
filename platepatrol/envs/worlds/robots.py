"""The robots that have names, and robots from a user's file."""

import tomllib
from dataclasses import asdict, replace
from os import PathLike
from pathlib import Path
from typing import Any

import msgspec

from platepatrol.core.errors import InputError
from platepatrol.envs.engine.robot import Drivetrain, Robot
from platepatrol.support.files import readable

MAX_ROBOT_BYTES = 100_000

RobotName = str | PathLike[str] | Robot

PATROL = Robot(name="patrol")
"""The competition's robot."""
UBC_2020 = Robot(
    name="ubc-2020",
    size=(0.12, 0.12, 0.08),  # if its wheels stood out in front, it would rear at every wall
    centre_height=0.0525,
    clearance=0.019,
    mass=0.432,
    mass_ahead=0.0109,
    mass_above=-0.0095,
    inertia=(0.0017, 0.0017, 0.0009),
    drive=Drivetrain(
        wheelbase=0.05,
        torque=0.078,
        friction=1.0,
        sideways_grip=0.5,
        contact_spacing=0.1786,
        wheel_inertia=8.2e-5,
        slow_turn_loss=0.28,
        slow_turn=0.21,
    ),
    field_of_view=2.35,
)
"""The original competition's robot. Its build and its grip are fitted to its drives in Gazebo."""

ROBOTS = {"patrol": PATROL, "ubc-2020": UBC_2020}

_OPTIONAL_KEYS = {
    *("clearance", "mass_ahead", "mass_above", "inertia"),
    *("sideways_grip", "contact_spacing", "wheel_inertia", "slow_turn_loss", "slow_turn"),
}
"""Fields that are saved only if they are not the defaults. Every new field belongs here, because
saved work goes on only with a robot whose text is the same."""


def load_robot(name: RobotName = "patrol", latency: float | None = None) -> Robot:
    """The robot with a name, or from a TOML file's path; with another latency if one is given."""
    if isinstance(name, Robot):
        robot = name
    elif isinstance(name, str) and name.strip().lower() in ROBOTS:
        robot = ROBOTS[name.strip().lower()]
    elif isinstance(name, str | PathLike) and Path(name).is_file():
        robot = _read_robot(Path(name))
    else:
        raise InputError(f"No robot '{name}'. Use {', '.join(ROBOTS)}, or a robot file's path.")
    return robot if latency is None else replace(robot, latency=latency)


def robot_text(robot: Robot) -> str:
    """What saved work keeps of a robot, but for its latency: a shipped one's name, or else JSON."""
    plain = replace(robot, latency=0.0)
    if plain == ROBOTS.get(plain.name):
        return plain.name
    fields = asdict(plain)
    for table, usual in ((fields, PATROL), (fields["drive"], PATROL.drive)):
        for key in _OPTIONAL_KEYS & table.keys():
            if table[key] == getattr(usual, key):
                del table[key]
    return msgspec.json.encode(fields).decode()


def parse_robot(text: str, latency: float) -> Robot:
    """The robot that has this `robot_text`, with a latency."""
    return replace(ROBOTS.get(text) or msgspec.json.decode(text, type=Robot), latency=latency)


def _read_robot(path: Path) -> Robot:
    try:
        if path.stat().st_size > MAX_ROBOT_BYTES:
            raise InputError("this is too large to be a robot file. Check the path.")
        typed = tomllib.loads(path.read_text("utf-8-sig", errors="replace"))
        if typed.pop("version", 1) != 1:
            raise InputError("this is from a newer Plate Patrol. Upgrade to open it.")
        return msgspec.convert(_over(asdict(Robot(name=readable(path.stem))), typed), Robot)
    except (InputError, tomllib.TOMLDecodeError, msgspec.ValidationError) as error:
        raise InputError(f"{path}: {error}") from None


def _over(defaults: dict[str, Any], typed: dict[str, Any]) -> dict[str, Any]:
    """The defaults, with whatever was typed in their places, in nested tables too."""
    for key, value in typed.items():
        if key not in defaults:
            raise InputError(f"there is no key {key!r} here. Use {', '.join(defaults)}.")
        are_tables = isinstance(value, dict) and isinstance(defaults[key], dict)
        defaults[key] = _over(defaults[key], value) if are_tables else value
    return defaults
