"""The robot: its published figures, and its body in PyBullet."""

import math
from dataclasses import dataclass, field

from platepatrol import assets
from platepatrol.core.geometry import Pose, Quaternion, Vector, yaw_and_pitch
from platepatrol.core.optics import Camera, Intrinsics
from platepatrol.envs.bullet import Bullet

BODY_SIZE = (0.13, 0.12, 0.08)
CENTRE_HEIGHT = 0.03
WHEEL_RADIUS = 0.0325
WHEEL_SPACING = 0.15
WHEEL_TORQUE = 0.2
TYRE_FRICTION = 0.87

CAMERA_AHEAD = 0.07
CAMERA_HEIGHT = 0.0825
FIELD_OF_VIEW = math.radians(135)
STEREO_BASELINE = 0.04

STALL_SPEED = 0.001
"""A command that asks less than this of both tyres, in m/s, is a stop."""

_ROCKING = 0.01, 0.15, 0.0005  # the most speed, turn rate and travel in a frame that it makes
_BODY, _WHEELS = -1, (0, 1)
_FAR_AWAY = (0.0, 0.0, 1000.0)


@dataclass(slots=True)
class RobotState:
    """Never changed once made."""

    position: Vector
    """Of the centre of mass."""
    orientation: Quaternion
    velocity: Vector = (0.0, 0.0, 0.0)
    angular_velocity: Vector = (0.0, 0.0, 0.0)
    wheel_speeds: tuple[float, float] = (0.0, 0.0)
    wheel_turns: tuple[float, float] = (0.0, 0.0)
    """Radians that the left and the right turned in the last frame."""
    pose: Pose = field(init=False)
    """Flattened on to the ground."""

    def __post_init__(self) -> None:
        x, y, z, w = self.orientation
        heading = math.atan2(2 * (w * z + x * y), 1 - 2 * (y * y + z * z))
        self.pose = Pose(self.position[0], self.position[1], heading)

    @classmethod
    def at_rest(cls, pose: Pose) -> "RobotState":
        return cls((pose.x, pose.y, CENTRE_HEIGHT), yaw_and_pitch(pose.heading))

    @property
    def forward_speed(self) -> float:
        east, north, _ = self.velocity
        return east * math.cos(self.pose.heading) + north * math.sin(self.pose.heading)

    def camera(self, intrinsics: Intrinsics) -> Camera:
        camera = Camera(intrinsics, self.position, self.orientation)
        camera.position = camera.point_at(CAMERA_AHEAD, 0.0, CAMERA_HEIGHT - CENTRE_HEIGHT)
        return camera


def settled(before: RobotState, after: RobotState, speed: float, turn: float) -> RobotState:
    """The robot after a frame of that command: `after`, unless it has stopped and only rocks.

    Real tyres' rolling resistance holds a stopped robot still. Bullet's costs a quarter of every
    step and still creeps, so the robot is put to sleep in its place.
    """
    if abs(speed) + abs(turn) * WHEEL_SPACING / 2 >= STALL_SPEED:
        return after
    most_speed, most_spin, most_travel = _ROCKING
    only_rocks = math.dist(before.position, after.position) < most_travel and all(
        math.hypot(*state.velocity) < most_speed and math.hypot(*state.angular_velocity) < most_spin
        for state in (before, after)
    )
    return RobotState(before.position, before.orientation) if only_rocks else after


def camera_intrinsics(width: int, height: int) -> Intrinsics:
    return Intrinsics.from_field_of_view(width, height, FIELD_OF_VIEW)


class Robot:
    """Two driven wheels and two skids. Nothing but the tyres' grip moves it."""

    def __init__(self, bullet: Bullet) -> None:
        self._bullet = bullet
        flags = bullet.URDF_USE_INERTIA_FROM_FILE | bullet.URDF_USE_IMPLICIT_CYLINDER
        self.body: int = bullet.loadURDF(str(assets.ROBOT), flags=flags)
        bullet.changeDynamics(
            self.body, _BODY, lateralFriction=0, linearDamping=0, angularDamping=0
        )
        for wheel in _WHEELS:
            bullet.changeDynamics(self.body, wheel, lateralFriction=TYRE_FRICTION)

    def read_state(self) -> RobotState:
        bullet = self._bullet
        left, right = bullet.getJointStates(self.body, _WHEELS)
        position, orientation = bullet.getBasePositionAndOrientation(self.body)
        velocity, spin = bullet.getBaseVelocity(self.body)
        return RobotState(
            position, orientation, velocity, spin, (left[1], right[1]), (left[0], right[0])
        )

    def write_state(self, state: RobotState) -> None:
        """Afterwards, what the robot does depends on `state` alone, and not on its past."""
        bullet = self._bullet
        # Bullet remembers contacts until it has seen the bodies apart.
        bullet.resetBasePositionAndOrientation(self.body, _FAR_AWAY, state.orientation)
        bullet.performCollisionDetection()
        bullet.resetBasePositionAndOrientation(self.body, state.position, state.orientation)
        bullet.resetBaseVelocity(self.body, state.velocity, state.angular_velocity)
        for wheel, speed in zip(_WHEELS, state.wheel_speeds, strict=True):
            bullet.resetJointState(self.body, wheel, 0.0, speed)

    def drive(self, speed: float, turn: float, ticks: int) -> None:
        """Set the motors for a forward speed in m/s and a turn rate in rad/s to the left.

        Bullet allows a motor the impulse of a whole step in each of that step's `ticks`.
        """
        difference = turn * WHEEL_SPACING / 2
        self._bullet.setJointMotorControlArray(
            self.body,
            _WHEELS,
            self._bullet.VELOCITY_CONTROL,
            targetVelocities=[
                (speed - difference) / WHEEL_RADIUS,
                (speed + difference) / WHEEL_RADIUS,
            ],
            forces=[WHEEL_TORQUE / ticks] * 2,
        )
