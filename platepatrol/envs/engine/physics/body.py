"""A robot's body in PyBullet. Nothing but its tyres' grip moves it."""

import tempfile
from pathlib import Path

from platepatrol.envs.engine.bullet_client import BulletClient, pybullet
from platepatrol.envs.engine.robot import WHEEL_WIDTH, Robot, RobotState

SIDEWAYS_GRIP = 0.3
"""The fraction of their grip that four tyres have sideways, since they must slide to turn.

With more, or with Bullet's friction cone, how well they turn depends on the robot's heading.
"""

_SKID_GAP = 0.0005
"""With less, the wheels sink far enough in a corner for the skids to take the robot's weight."""
_WHEELS_FRACTION = 2 / 17  # of the robot's mass
_FAR_AWAY = (0.0, 0.0, 1000.0)


class RobotBody:
    """A box on two wheels and two skids, or on four wheels."""

    def __init__(self, bullet: BulletClient, robot: Robot) -> None:
        self._bullet, self._drive = bullet, robot.drive
        flags = bullet.URDF_USE_INERTIA_FROM_FILE | bullet.URDF_USE_IMPLICIT_CYLINDER
        with tempfile.TemporaryDirectory() as folder:  # PyBullet reads a URDF only from a file
            (path := Path(folder, "robot.urdf")).write_text(_urdf(robot))
            self.id: int = bullet.loadURDF(str(path), flags=flags)
        self._wheels = tuple(range(bullet.getNumJoints(self.id)))
        bullet.changeDynamics(self.id, -1, lateralFriction=0, linearDamping=0, angularDamping=0)
        for wheel in self._wheels:
            bullet.changeDynamics(self.id, wheel, lateralFriction=robot.drive.friction)
            if robot.drive.wheelbase:
                bullet.changeDynamics(self.id, wheel, anisotropicFriction=(1, SIDEWAYS_GRIP, 1))
                bullet.setPhysicsEngineParameter(enableConeFriction=0)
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
    """The base's origin is the robot's centre of mass, with x ahead and y to the left."""
    (length, width, top), drive, centre = robot.size, robot.drive, robot.centre_height
    clearance, radius = top / 8, drive.wheel_radius
    axles = (drive.wheelbase / 2, -drive.wheelbase / 2) if drive.wheelbase else (0.0,)
    height, mass = top - clearance, robot.mass * (1 - _WHEELS_FRACTION)
    spreads = width**2 + height**2, length**2 + height**2, length**2 + width**2
    hull = f'<box size="{_numbers(length, width, height)}"/>'
    base = _inertia(mass, *(spread / 12 for spread in spreads))
    base += _collider(hull, (0, 0, clearance + height / 2 - centre))
    for end in () if drive.wheelbase else (1, -1):
        place = end * max(length / 2 - clearance, length / 4), 0, clearance + _SKID_GAP - centre
        base += _collider(f'<sphere radius="{_numbers(clearance)}"/>', place)

    across = (3 * radius**2 + WHEEL_WIDTH**2) / 12
    wheel = _inertia(robot.mass * _WHEELS_FRACTION / len(axles) / 2, across, radius**2 / 2, across)
    tyre = f'<cylinder radius="{_numbers(radius)}" length="{WHEEL_WIDTH}"/>'
    wheel += _collider(tyre, (0, 0, 0), roll=1.5707963267949)
    hubs = [(x, side * drive.wheel_spacing / 2, radius - centre) for x in axles for side in (1, -1)]
    wheels = "".join(
        f'<link name="wheel{n}">{wheel}</link>'
        f'<joint name="axle{n}" type="continuous"><parent link="body"/><child link="wheel{n}"/>'
        f'<origin xyz="{_numbers(*hub)}"/><axis xyz="0 1 0"/></joint>'
        for n, hub in enumerate(hubs)
    )
    return f'<robot name="robot"><link name="body">{base}</link>{wheels}</robot>'


def _inertia(mass: float, *per_kilogram: float) -> str:
    """To two figures, which is as true as a solid block is to a real robot."""
    moments = [float(f"{mass * moment:.2g}") for moment in per_kilogram]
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
