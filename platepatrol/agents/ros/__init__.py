"""ROS code as an agent: one callback here, whole nodes in `master.py`, real ROS in `bridge.py`."""

import bdb
from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import cv2
import numpy as np

from platepatrol.agents.interface import Agent, Command, Observation
from platepatrol.agents.ros.controls import Controls
from platepatrol.core.arrays import Image
from platepatrol.support.user_code import explain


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
        self._controls = Controls()
        self.cmd_vel = Publisher(self._controls.drive)
        self.license_plate = Publisher(self._controls.report)
        self.now = 0.0
        """The simulated time of the latest frame, in seconds."""

    @abstractmethod
    def image_callback(self, frame: Image) -> None:
        """Handle a camera frame, which is in BGR order. An exception is logged, as in ROS."""

    def act(self, observation: Observation) -> Command:
        self.now = float(observation["time"])
        if not self._controls.has_stopped:
            bgr = cv2.cvtColor(observation["camera"], cv2.COLOR_RGB2BGR)
            try:
                self.image_callback(np.asarray(bgr, np.uint8))
            except bdb.BdbQuit:
                raise
            except Exception as error:
                self._controls.log.exception("image_callback", error, explain(error))
        return self._controls.command()
