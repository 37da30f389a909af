"""What the robot can sense besides its camera. Nothing here runs unless it is asked for."""

from abc import ABC, abstractmethod
from typing import TYPE_CHECKING, Any

from gymnasium import spaces
from numpy.typing import ArrayLike

from platepatrol.core.errors import InputError
from platepatrol.envs.engine.robot import MAX_LATENCY, Mount, Robot

if TYPE_CHECKING:  # agents import this file, and need no simulator
    from platepatrol.envs.engine.model import Model
    from platepatrol.envs.sensors.context import SensorContext

SENSORS = (
    *("depth", "segmentation", "stereo"),
    *("lidar", "ultrasonic", "radar"),
    *("imu", "odometry", "gps"),
)
"""The names of the sensors that ship."""


class Sensor(ABC):
    """Something that adds an array to each observation. Subclass it, and write `space` and `read`.

    Each episode gets a copy of its own, which may keep attributes from frame to frame.
    """

    name: str
    """Its key in the observation."""
    mount: Mount | None = None
    """Where it sits on the robot. None is where the camera is."""
    noise: ArrayLike = 0.0
    """The sigma of the Gaussian noise that is added to what `read` returns."""
    delay = 0.0
    """Seconds by which each reading is late, to the nearest frame."""

    def __init__(self, **settings: Any) -> None:
        """Keywords take the place of the class's attributes, as in `delay=0.2`."""
        for name, value in settings.items():
            if name != "name" and not hasattr(self, name):
                raise InputError(f"{type(self).__name__} has no attribute {name!r} to set.")
            setattr(self, name, value)

    @abstractmethod
    def space(self, model: "Model") -> spaces.Box:
        """The shape, type and limits of a reading. Each is held to them, after its noise."""

    @abstractmethod
    def read(self, context: "SensorContext") -> ArrayLike:
        """The reading in this frame. It may be asked for twice, so it must change nothing."""

    def reset(self, context: "SensorContext") -> None:  # noqa: B027
        """Called once, in an episode's first frame."""

    def update(self, context: "SensorContext") -> None:  # noqa: B027
        """Called once in each later frame, before `read`."""

    def mount_on(self, robot: Robot) -> Mount:
        """Where it sits on that robot."""
        return self.mount or robot.camera


def checked_sensors(sensors: Any) -> tuple[str | Sensor, ...]:
    """Names in a fixed order, and then any `Sensor`s; from a collection, or text with commas."""
    given = sensors.replace(",", " ").split() if isinstance(sensors, str) else sensors or ()
    given = [given] if isinstance(given, Sensor | type) else given
    if not isinstance(given, tuple | list | set | frozenset):
        raise InputError(f"sensors must be names, such as ('depth', 'imu'), not {sensors!r}.")
    given = [s() if isinstance(s, type) and issubclass(s, Sensor) else s for s in given]
    own = [sensor for sensor in given if isinstance(sensor, Sensor)]
    wanted = {str(name).strip().lower() for name in given if name not in own} - {"camera"}
    if unknown := sorted(wanted - set(SENSORS)):
        raise InputError(f"No sensor {unknown[0]!r}. Use {', '.join(SENSORS)}, or a Sensor.")
    for sensor in own:
        kind = type(sensor).__name__
        if not isinstance(getattr(sensor, "name", None), str):
            raise InputError(
                f'{kind} needs a name for the observation. Add name = "{kind.lower()}".'
            )
        if not (isinstance(sensor.delay, int | float) and 0 <= sensor.delay <= MAX_LATENCY):
            raise InputError(f"{kind}'s delay must be from 0 to {MAX_LATENCY:g} seconds.")
        if not isinstance(sensor.mount, Mount | None):
            raise InputError(f"{kind}'s mount must be a Mount, such as Mount(ahead=0.06).")
    return *(name for name in SENSORS if name in wanted), *own
