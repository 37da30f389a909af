"""A robot's body in PyBullet. Nothing but its tyres' grip moves it."""

import math
import tempfile
from pathlib import Path

from platepatrol.envs.engine.bullet_client import BulletClient, pybullet
from platepatrol.envs.engine.robot import WHEEL_WIDTH, Robot, RobotState

_SKID_GAP = 0.0005
"""With less, the wheels sink far enough in a corner for the skids to take the robot's weight."""
_WHEELS_FRACTION = 2 / 17  # of the robot's mass
_GEARED_WHEEL = 0.15
"""The default inertia of each of four wheels, as a fraction of the robot's mass at its rim.

It includes a geared motor's. With bare wheels, Bullet's solver loses most of a slow turn.
"""
_BODY_FRICTION = 1.0  # of a robot with no skids, which trips on its nose if it tips far
_CORNER_RADIUS = 0.001
_RIM_WIDTH = 0.002  # a wider tyre touches the ground at either edge, as chance has it
_FAR_AWAY = (0.0, 0.0, 1000.0)


class RobotBody:
    """A box on two wheels and two skids, or on four wheels."""

    def __init__(self, bullet: BulletClient, robot: Robot) -> None:
        self._bullet, self._drive = bullet, robot.drive
        flags = bullet.URDF_USE_INERTIA_FROM_FILE | bullet.URDF_USE_IMPLICIT_CYLINDER
        with tempfile.TemporaryDirectory() as folder:  # PyBullet reads a URDF only from a file
            (path := Path(folder, "robot.urdf")).write_text(_urdf(robot))
            self.id: int = bullet.loadURDF(str(path), flags=flags)
        has_four = robot.drive.wheelbase > 0
        self._wheels = tuple(range(4 if has_four else 2))
        bullet.changeDynamics(
            self.id,
            -1,
            lateralFriction=_BODY_FRICTION * has_four,
            linearDamping=0,
            angularDamping=0,
        )
        for wheel in self._wheels:
            bullet.changeDynamics(self.id, wheel, lateralFriction=robot.drive.friction)
            if has_four:
                grips = 1, robot.drive.sideways_grip, 1
                bullet.changeDynamics(self.id, wheel, anisotropicFriction=grips)
        fastest = (
            robot.max_speed + robot.max_turn * robot.drive.wheel_spacing
        ) / robot.drive.wheel_radius
        bullet.changeDynamics(self.id, -1, maxJointVelocity=max(fastest, 100.0))

    def read_state(self) -> RobotState:
        """Where it is now. Its wheels' turns are counted from the last `write_state`."""
        body, client = self.id, self._bullet.id
        left, right, *rear = pybullet.getJointStates(body, self._wheels, client)
        position, orientation = pybullet.getBasePositionAndOrientation(body, client)
        velocity, spin = pybullet.getBaseVelocity(body, client)
        speeds = left[1], right[1], rear[0][1] if rear else 0.0, rear[1][1] if rear else 0.0
        return RobotState(position, orientation, velocity, spin, speeds, (left[0], right[0]))

    def write_state(self, state: RobotState) -> None:
        """Afterwards, what the robot does depends on `state` alone, and not on its past."""
        body, client = self.id, self._bullet.id
        # Bullet remembers contacts until it has seen the bodies apart.
        pybullet.resetBasePositionAndOrientation(body, _FAR_AWAY, state.orientation, client)
        pybullet.performCollisionDetection(client)
        pybullet.resetBasePositionAndOrientation(body, state.position, state.orientation, client)
        pybullet.resetBaseVelocity(body, state.velocity, state.angular_velocity, client)
        for wheel in self._wheels:
            pybullet.resetJointState(body, wheel, 0.0, state.wheel_speeds[wheel], client)

    def drive(self, speed: float, turn: float, ticks: int) -> None:
        """Set the motors for a forward speed in m/s and a turn rate in rad/s to the left.

        Bullet allows a motor the impulse of a whole step in each of that step's `ticks`.
        """
        drive, count = self._drive, len(self._wheels)
        if drive.slow_turn_loss:
            turn *= 1 - drive.slow_turn_loss * math.exp(-abs(turn) / drive.slow_turn)
        difference = turn * drive.wheel_spacing / 2
        sides = [
            (speed - difference) / drive.wheel_radius,
            (speed + difference) / drive.wheel_radius,
        ]
        self._bullet.setJointMotorControlArray(
            self.id,
            self._wheels,
            self._bullet.VELOCITY_CONTROL,
            targetVelocities=sides * (count // 2),
            forces=[drive.torque / ticks] * count,
        )


def _urdf(robot: Robot) -> str:
    """The base's origin is the robot's centre, with x ahead and y to the left."""
    (length, width, top), centre = robot.size, robot.centre_height
    clearance = robot.clearance or top / 8
    height, mass = top - clearance, robot.mass * (1 - _WHEELS_FRACTION)
    hull = f'<box size="{_numbers(length, width, height)}"/>'
    colliders = _collider(hull, (0, 0, clearance + height / 2 - centre))
    if robot.drive.wheelbase:
        # Bullet finds one of a box's contacts in each tick, so a fallen box would never lie still.
        radius = _CORNER_RADIUS
        ahead, left = length / 2 - radius, width / 2 - radius
        balls = [(x, y, top - radius - centre) for x in (ahead, -ahead) for y in (left, -left)]
    else:
        radius, ahead = clearance, max(length / 2 - clearance, length / 4)
        balls = [(x, 0, clearance + _SKID_GAP - centre) for x in (ahead, -ahead)]
    colliders += "".join(_collider(f'<sphere radius="{_numbers(radius)}"/>', at) for at in balls)

    spreads = width**2 + height**2, length**2 + height**2, length**2 + width**2
    moments = robot.inertia or _rounded(mass, *(spread / 12 for spread in spreads))
    inertia, links = _inertia(mass, *moments), _wheels(robot)
    if robot.mass_ahead or robot.mass_above:
        # PyBullet places a body by its base's centre of mass, so the mass needs a link of its own.
        links += _link("ballast", inertia, "fixed", (robot.mass_ahead, 0, robot.mass_above))
        inertia = _inertia(*(1e-4 * value for value in (mass, *moments)))
    return f'<robot name="robot"><link name="body">{inertia}{colliders}</link>{links}</robot>'


def _wheels(robot: Robot) -> str:
    """The left wheel and the right, and then the same for a rear axle."""
    drive, radius = robot.drive, robot.drive.wheel_radius
    axles = (drive.wheelbase / 2, -drive.wheelbase / 2) if drive.wheelbase else (0.0,)
    mass, across = robot.mass * _WHEELS_FRACTION / len(axles) / 2, 3 * radius**2 + WHEEL_WIDTH**2
    tilting, rolling = _rounded(mass, across / 12, radius**2 / 2)
    spacing, width = drive.tread, _RIM_WIDTH if drive.wheelbase else WHEEL_WIDTH
    if geared := drive.wheel_inertia or (
        drive.wheelbase and _GEARED_WHEEL * robot.mass * radius**2
    ):
        tilting, rolling = 0.51 * geared, geared
    tyre = f'<cylinder radius="{_numbers(radius)}" length="{width}"/>'
    wheel = _inertia(mass, tilting, rolling, tilting)
    wheel += _collider(tyre, (0, 0, 0), roll=1.5707963267949)
    hubs = [(x, y * spacing / 2, radius - robot.centre_height) for x in axles for y in (1, -1)]
    return "".join(_link(f"wheel{n}", wheel, "continuous", hub) for n, hub in enumerate(hubs))


def _link(name: str, parts: str, joint: str, place: tuple[float, ...]) -> str:
    return (
        f'<link name="{name}">{parts}</link>'
        f'<joint name="to_{name}" type="{joint}"><parent link="body"/><child link="{name}"/>'
        f'<origin xyz="{_numbers(*place)}"/><axis xyz="0 1 0"/></joint>'
    )


def _rounded(mass: float, *per_kilogram: float) -> list[float]:
    """Moments of inertia to two figures, which is as true as a solid block is to a real robot."""
    return [float(f"{mass * moment:.2g}") for moment in per_kilogram]


def _inertia(mass: float, *moments: float) -> str:
    # Bullet refuses a moment that rounding has made greater than the other two together.
    xx, yy, zz = (min(moment, 0.99 * (sum(moments) - moment)) for moment in moments)
    return (
        f'<inertial><mass value="{_numbers(mass)}"/>'
        f'<inertia ixx="{xx}" iyy="{yy}" izz="{zz}" ixy="0" ixz="0" iyz="0"/></inertial>'
    )


def _collider(shape: str, place: tuple[float, ...], roll: float = 0.0) -> str:
    origin = f'<origin xyz="{_numbers(*place)}" rpy="{roll} 0 0"/>'
    return f"<collision>{origin}<geometry>{shape}</geometry></collision>"


def _numbers(*values: float) -> str:
    return " ".join(f"{value:.9g}" for value in values)
