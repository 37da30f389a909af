"""Odometry from the robot's own commands, which act late and not quite as they are asked to."""

import math
from collections import deque
from typing import NamedTuple

from platepatrol.core.geometry import Pose, wrap_angle

MAX_DELAY = 0.6
"""The longest delay in seconds that can be allowed for."""


Twist = tuple[float, float]
"""A speed in m/s and a turn rate in rad/s."""


class Response(NamedTuple):
    """How a robot answers a command."""

    delay: float
    """Seconds from a frame until the robot moves as told, with the time that its tyres take."""
    speed_gain: float
    """The speed that it reaches, over the speed that is asked."""
    turn_gain: float
    """The turn rate that it reaches, over the turn rate that is asked."""
    slip: float
    """Seconds by which its direction of travel lags its heading, as its tyres slide outwards."""

    def moved(self, pose: Pose, command: Twist, seconds: float) -> Pose:
        """Where a command takes the robot from a pose, by acting for so many seconds."""
        speed, turn = self.speed_gain * command[0], self.turn_gain * command[1]
        x, y, _ = Pose(pose.x, pose.y, pose.heading - self.slip * turn).advanced(
            speed * seconds, turn * seconds
        )
        return Pose(x, y, wrap_angle(pose.heading + turn * seconds))


class CommandLog:
    """The latest commands, each a speed in m/s and a turn rate in rad/s, held for `frame_time`."""

    def __init__(self, frame_time: float) -> None:
        self.frame_time = frame_time
        length = math.ceil(MAX_DELAY / frame_time) + 3
        self._commands = deque([(0.0, 0.0)] * length, length)  # the newest is first

    def add(self, speed: float, turn: float) -> None:
        """Record this frame's command."""
        self._commands.appendleft((speed, turn))

    def acting(self, delay: float, sigma: float) -> tuple[Twist, Twist, Twist]:
        """The command that acted in the last frame, given a delay and its standard deviation.

        Commands change in steps, so a line is fitted to them across the likely delays, as in an
        unscented filter. Returns its mean, its slope per second of delay, and its misfit.
        """
        spread = max(math.sqrt(3) * sigma, self.frame_time / 2)
        samples = [self.at(delay + n * spread) for n in (-1, 0, 1)]
        fits = []
        for sooner, middle, later in zip(*samples, strict=True):
            bend = (sooner - 2 * middle + later) * (sigma / spread) ** 2
            fits.append((middle + bend / 2, (later - sooner) / (2 * spread), abs(bend)))
        mean, slope, misfit = zip(*fits, strict=True)
        return mean, slope, misfit

    def at(self, delay: float) -> Twist:
        """The mean command that acted in the last frame, if each acts `delay` seconds late."""
        age, part = divmod(min(max(delay / self.frame_time, 0), len(self._commands) - 2), 1)
        (speed, turn), (old_speed, old_turn) = (self._commands[int(age) + n] for n in (0, 1))
        return speed + part * (old_speed - speed), turn + part * (old_turn - turn)

    def pose_after(self, pose: Pose, response: Response) -> Pose:
        """Where the commands that are still on their way will take a robot from a pose."""
        for age in reversed(range(math.ceil(response.delay / self.frame_time))):
            seconds = min(response.delay - age * self.frame_time, self.frame_time)
            pose = response.moved(pose, self._commands[age], seconds)
        return pose
