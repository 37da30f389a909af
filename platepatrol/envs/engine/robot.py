"""A robot as data: its body, drive, limits, latency and mounts; and its state in one frame."""

import math
import struct
from dataclasses import dataclass, field
from functools import cached_property
from numbers import Real
from typing import Any, Self

from platepatrol.core.clock import TICK
from platepatrol.core.errors import InputError
from platepatrol.core.geometry import Pose, Quaternion, Vector, composed, yaw_and_pitch
from platepatrol.core.optics import Camera, Intrinsics

SPEED_UNIT, TURN_UNIT = 1.5, 8.0
"""The m/s and rad/s that an action of 1 asks of any robot. They are the patrol robot's limits."""
MAX_LATENCY = 2.0
WHEEL_WIDTH = 0.02


def _check(record: object, **limits: tuple[float, float]) -> None:
    """Make those fields plain floats, and refuse any that is outside its limits."""
    for name, (least, most) in limits.items():
        value = getattr(record, name)
        if not (isinstance(value, Real) and least <= float(value) <= most):
            raise InputError(
                f"{name} must be a number from {least:.4g} to {most:.4g}, not {value!r}. "
                "Units are metres, seconds, kilograms and radians."
            )
        object.__setattr__(record, name, float(value))


def _check_if_given(record: object, **limits: tuple[float, float]) -> None:
    _check(record, **{name: limits[name] for name in limits if getattr(record, name) is not None})


@dataclass(frozen=True, kw_only=True)
class Mount:
    """Where a camera or a sensor sits on the robot, and which way it points."""

    ahead: float = 0.0
    """Metres ahead of the robot's centre."""
    left: float = 0.0
    """Metres to the left of the robot's centre."""
    height: float = 0.045
    """Metres above the ground."""
    pitch: float = 0.0
    """Radians that it looks down by."""
    yaw: float = 0.0
    """Radians that it is turned to the left by."""

    def __post_init__(self) -> None:
        _check(self, ahead=(-1, 1), left=(-1, 1), height=(0.001, 5))
        _check(self, pitch=(-math.pi / 2, math.pi / 2), yaw=(-math.tau, math.tau))

    @cached_property
    def orientation(self) -> Quaternion:
        """Its rotation from the robot's own axes."""
        return yaw_and_pitch(self.yaw, self.pitch)


@dataclass(frozen=True, kw_only=True)
class Drivetrain:
    """The wheels and their motors. The robot steers by driving its two sides at unlike speeds."""

    wheel_radius: float = 0.0325
    """In metres."""
    wheel_spacing: float = 0.15
    """Metres between the left wheels and the right."""
    wheelbase: float = 0.0
    """Metres between the axles of four wheels. With 0, there are two wheels and two skids."""
    torque: float = 0.2
    """The most that each wheel's motor gives, in N·m."""
    friction: float = 0.87
    """The tyres' coefficient of friction on the ground."""
    sideways_grip: float = 0.3
    """The fraction of that friction which four tyres have sideways. They must slide to turn."""
    contact_spacing: float | None = None
    """Metres between the lines along which four tyres touch the ground; by default, their outer
    edges. The robot turns by at most `wheel_spacing / contact_spacing` of what it is asked."""
    wheel_inertia: float | None = None
    """The moment of inertia of each wheel and its motor, in kg·m²; by default, to suit the mass."""
    slow_turn_loss: float = 0.0
    """The fraction of the slowest turns that the motors lose, because the tyres cling."""
    slow_turn: float = 0.25
    """The turn rate, in rad/s, over which that loss fades by a factor of e."""

    def __post_init__(self) -> None:
        _check(self, wheel_radius=(0.01, 0.25), wheel_spacing=(0.03, 1), wheelbase=(0, 1))
        _check(self, torque=(0.001, 100), friction=(0, 10), sideways_grip=(0.01, 1))
        _check(self, slow_turn_loss=(0, 1), slow_turn=(0.001, 30))
        _check_if_given(self, contact_spacing=(0.03, 1.5), wheel_inertia=(1e-7, 10))

    @cached_property
    def width(self) -> float:
        """Metres across the outsides of its tyres."""
        return max(self.wheel_spacing + WHEEL_WIDTH, self.contact_spacing or 0.0)

    @cached_property
    def tread(self) -> float:
        """Metres between the lines along which its tyres touch the ground."""
        return (self.contact_spacing or self.width) if self.wheelbase else self.wheel_spacing


@dataclass(frozen=True, kw_only=True)
class Robot:
    """Everything about a robot. The defaults are the competition's, which is called `patrol`."""

    name: str = "unnamed"
    """What results call it."""
    size: Vector = (0.13, 0.12, 0.08)
    """The length and width of its body, and the height of its top, in metres."""
    centre_height: float = 0.03
    """Metres from the ground to its centre, which is the origin of its own frame."""
    clearance: float | None = None
    """Metres from the ground to the underside of its body; by default, an eighth of its top's."""
    mass: float = 0.85
    """In kilograms, with its wheels."""
    mass_ahead: float = 0.0
    """Metres by which its body's centre of mass is ahead of its centre."""
    mass_above: float = 0.0
    """Metres by which its body's centre of mass is above its centre."""
    inertia: Vector | None = None
    """Its body's moments of inertia in roll, pitch and yaw, in kg·m²; by default, a solid box's."""
    drive: Drivetrain = Drivetrain()
    """Its wheels and motors."""
    max_speed: float = SPEED_UNIT
    """A command is held to this many m/s, forwards and backwards."""
    max_turn: float = TURN_UNIT
    """A command is held to this many rad/s, either way."""
    latency: float = 0.0
    """Seconds from a frame until its speed and turn act, to the nearest 1/60 s."""
    camera: Mount = Mount(ahead=0.07, height=0.0825)
    """The camera's place and angle."""
    field_of_view: float = math.radians(135)
    """Radians from the left edge of the camera's picture to its right."""
    stereo_baseline: float = 0.04
    """Metres from the camera to the stereo camera on its right."""
    lidar: Mount = Mount()
    """The LiDAR's place. The default is low enough to meet a cone and a pedestrian."""
    range_finders: Mount = Mount(ahead=0.07)
    """The place of the radar and the ultrasonic sensor."""

    def __post_init__(self) -> None:
        for name, kind in (("drive", Drivetrain), *((n, Mount) for n in _MOUNTS)):
            if not isinstance(getattr(self, name), kind):
                raise InputError(f"A robot's {name} must be a {kind.__name__}(...).")
        object.__setattr__(self, "size", checked_size(self.size, "A robot's size", (0.03, 1)))
        if self.inertia is not None:
            object.__setattr__(self, "inertia", _checked_inertia(self.inertia))
        _check(self, centre_height=(0.001, 5), mass_ahead=(-0.5, 0.5), mass_above=(-1, 1))
        _check_if_given(self, clearance=(0.001, 0.9 * self.size[2]))
        _check(self, mass=(0.05, 100), max_speed=(0.01, 5), max_turn=(0.01, 30))
        _check(self, latency=(0, MAX_LATENCY), field_of_view=(0.05, 3), stereo_baseline=(0.001, 1))

    @cached_property
    def radius(self) -> float:
        """Metres from its centre to its farthest corner, as seen from above."""
        drive = self.drive
        wheel = drive.wheelbase / 2 + drive.wheel_radius, drive.width / 2
        return max(math.hypot(*self.size[:2]) / 2, math.hypot(*wheel))

    @cached_property
    def footprint(self) -> tuple[float, float]:
        """Its length and width in metres, with its wheels."""
        drive = self.drive
        wheels = drive.wheelbase + 2 * drive.wheel_radius, drive.width
        return max(self.size[0], wheels[0]), max(self.size[1], wheels[1])

    @cached_property
    def latency_ticks(self) -> int:
        """Its latency, in steps of the physics."""
        return round(self.latency / TICK)

    def intrinsics(self, width: int, height: int) -> Intrinsics:
        """Its camera's intrinsics, for pictures of so many pixels."""
        return Intrinsics.from_field_of_view(width, height, self.field_of_view)

    def at_rest(self, pose: Pose, ground: float = 0.0) -> "RobotState":
        """Its state when it stands still at a pose, on ground of that height."""
        position = pose.x, pose.y, ground + self.centre_height
        return RobotState(position, yaw_and_pitch(pose.heading))

    def camera_at(
        self, state: "RobotState", intrinsics: Intrinsics, mount: Mount | None = None
    ) -> Camera:
        """Its camera when it is in that state; or a camera on another mount."""
        mount, camera = mount or self.camera, Camera(intrinsics, state.position, state.orientation)
        camera.position = camera.point_at(
            mount.ahead, mount.left, mount.height - self.centre_height
        )
        if mount.pitch or mount.yaw:
            camera.orientation = composed(state.orientation, mount.orientation)
        return camera


_MOUNTS = "camera", "lidar", "range_finders"


@dataclass(slots=True)
class RobotState:
    """Where a robot is and how it moves, in the world's axes. It is never changed once made."""

    position: Vector
    """Its centre, in metres."""
    orientation: Quaternion
    velocity: Vector = (0.0, 0.0, 0.0)
    angular_velocity: Vector = (0.0, 0.0, 0.0)
    wheel_speeds: tuple[float, ...] = (0.0, 0.0, 0.0, 0.0)
    """In rad/s: the left and the right, and then the same for a second axle."""
    wheel_turns: tuple[float, ...] = (0.0, 0.0)
    """Radians that the left and the right turned in the last frame."""
    pose: Pose = field(init=False)
    """Its place and heading, as seen from above."""

    def __post_init__(self) -> None:
        x, y, z, w = self.orientation
        heading = math.atan2(2 * (w * z + x * y), 1 - 2 * (y * y + z * z))
        self.pose = Pose(self.position[0], self.position[1], heading)

    @property
    def forward_speed(self) -> float:
        """In m/s along its heading; negative if it is reversing."""
        east, north, _ = self.velocity
        return east * math.cos(self.pose.heading) + north * math.sin(self.pose.heading)

    def to_bytes(self) -> bytes:
        """Its numbers, as in a row of `State.robot`."""
        place = self.pose + self.position + self.orientation
        return _ROW.pack(
            *place, *self.velocity, *self.angular_velocity, *self.wheel_speeds, *self.wheel_turns
        )

    @classmethod
    def from_row(cls, row: Any) -> Self:
        """The state that a row of `State.robot` holds."""
        r: Any = tuple(row.tolist())
        return cls(r[POSITION], r[ORIENTATION], r[VELOCITY], r[SPIN], r[16:20], r[20:ROW_LENGTH])


POSE, POSITION, ORIENTATION = slice(0, 3), slice(3, 6), slice(6, 10)
VELOCITY, SPIN, ROW_LENGTH = slice(10, 13), slice(13, 16), 22
_ROW = struct.Struct(f"{ROW_LENGTH}d")


def held(value: float, limit: float) -> float:
    """The value, but no farther from 0 than the limit."""
    return -limit if value < -limit else limit if value > limit else value


def _checked_inertia(inertia: Any) -> Vector:
    try:
        roll, pitch, yaw = moments = tuple(map(float, inertia))
        if all(1e-7 <= moment <= min(sum(moments) / 2, 100) for moment in moments):
            return roll, pitch, yaw
    except (TypeError, ValueError):
        pass
    raise InputError(
        "inertia must be the moments in roll, pitch and yaw, each from 1e-07 to 100 kg·m² and no "
        f"greater than the other two together, not {inertia!r}."
    )


def checked_size(size: Any, subject: str, limits: tuple[float, float]) -> Vector:
    """A length, a width and a height as plain numbers, if each is within the limits."""
    try:
        length, width, height = map(float, size)
        if all(limits[0] <= side <= limits[1] for side in (length, width, height)):
            return length, width, height
    except (TypeError, ValueError):
        pass
    raise InputError(
        f"{subject} must be a length, a width and a height, each from {limits[0]:g} to "
        f"{limits[1]:g} m, not {size!r}."
    )
