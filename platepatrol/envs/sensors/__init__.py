"""What the robot can sense besides its camera. Nothing here runs unless it is asked for."""

from typing import Any

from platepatrol.core.errors import InputError

SENSORS = (
    "depth",
    "segmentation",
    "stereo",
    "lidar",
    "ultrasonic",
    "radar",
    "imu",
    "odometry",
    "gps",
)


def checked_sensors(sensors: Any) -> tuple[str, ...]:
    """From a collection of names, or from text with commas."""
    names = sensors.replace(",", " ").split() if isinstance(sensors, str) else sensors or ()
    if not isinstance(names, tuple | list | set | frozenset):
        raise InputError(f"sensors must be names, such as ('depth', 'imu'), not {sensors!r}.")
    wanted = {str(name).strip().lower() for name in names} - {"camera"}
    if unknown := sorted(wanted - set(SENSORS)):
        raise InputError(f"No sensor {unknown[0]!r}. Use {', '.join(SENSORS)}.")
    return tuple(name for name in SENSORS if name in wanted)
