"""An adapter for a controller that was written for the ROS competition. It needs no ROS."""

from abc import abstractmethod
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import cv2
import numpy as np

from platepatrol.agents.interface import Agent, Command, Observation
from platepatrol.core.arrays import Image
from platepatrol.core.errors import InputError
from platepatrol.envs.tasks.reports import Report

START_CLOCK, STOP_CLOCK = 0, -1


@dataclass(slots=True)
class Vector3:
    """A vector like `geometry_msgs/Vector3`."""

    x: float = 0.0
    y: float = 0.0
    z: float = 0.0


@dataclass(slots=True)
class Twist:
    """A velocity like `geometry_msgs/Twist`: `linear.x` in m/s and `angular.z` in rad/s."""

    linear: Vector3 = field(default_factory=Vector3)
    angular: Vector3 = field(default_factory=Vector3)


@dataclass(frozen=True)
class Publisher:
    """A topic like `rospy.Publisher`, whose messages go straight to the agent."""

    publish: Callable[[Any], None]


class RosAgent(Agent):
    """An agent in ROS's style: `image_callback` publishes to `cmd_vel` and `license_plate`."""

    def __init__(self) -> None:
        self.cmd_vel = Publisher(self._on_twist)
        self.license_plate = Publisher(self._on_plate)
        self.now = 0.0
        """The simulated time of the latest frame, in seconds."""
        self._drive = Command()
        self._reports: deque[Report] = deque()
        self._clock_stopped = False

    @abstractmethod
    def image_callback(self, frame: Image) -> None:
        """Handle a camera frame, which is in BGR order as `cv_bridge` gives it."""

    def act(self, observation: Observation) -> Command:
        self.now = float(observation["time"])
        if not self._clock_stopped:
            bgr = cv2.cvtColor(observation["camera"], cv2.COLOR_RGB2BGR)
            self.image_callback(np.asarray(bgr, np.uint8))
        # A frame carries one report, so the finish waits, at rest, for any that are queued.
        report = self._reports.popleft() if self._reports else None
        if self._clock_stopped:
            return Command(report=report, finished=not self._reports)
        return Command(self._drive.speed, self._drive.turn, report)

    def _on_twist(self, twist: Twist) -> None:
        """Hold a velocity until the next is published, as Gazebo does."""
        self._drive = Command(twist.linear.x, twist.angular.z)

    def _on_plate(self, message: str) -> None:
        try:
            _team, _password, number, plate = message.split(",")
            stall = int(number)
        except (AttributeError, ValueError):
            raise InputError(
                f"A plate message is text like 'team,password,4,XR58', not {message!r}."
            ) from None
        if stall == STOP_CLOCK:
            self._clock_stopped = True
        elif stall != START_CLOCK and not self._clock_stopped:
            # Only the last for a stall counts, so a newer one takes its place in the queue.
            self._reports = deque([*(r for r in self._reports if r[0] != stall), (stall, plate)])
