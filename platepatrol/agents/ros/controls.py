"""The competition's topics, and how the Twists and reports on them become an agent's commands."""

import math
from statistics import fmean
from typing import Any

import cv2

from platepatrol.agents.interface import Briefing, Command
from platepatrol.agents.ros.log import Log
from platepatrol.agents.ros.messages import message_class
from platepatrol.agents.ros.times import Time
from platepatrol.core.arrays import Image
from platepatrol.core.clock import TICKS
from platepatrol.core.plates import is_plate, tidy_plate
from platepatrol.envs.engine.robot import held
from platepatrol.envs.tasks.reports import NO_REPORT, OTHER_STALL, Report

CAMERA, CLOCK = "/R1/pi_camera/image_raw", "/clock"
JPEG_CAMERA, CAMERA_INFO = f"{CAMERA}/compressed", "/R1/pi_camera/camera_info"
CAMERA_TOPICS = CAMERA, JPEG_CAMERA, CAMERA_INFO
CMD_VEL, LICENSE_PLATE = "/R1/cmd_vel", "/license_plate"

PUBLISHED = {
    CAMERA: "sensor_msgs/Image",
    JPEG_CAMERA: "sensor_msgs/CompressedImage",
    CAMERA_INFO: "sensor_msgs/CameraInfo",
    CLOCK: "rosgraph_msgs/Clock",
}
"""The type of each topic that the simulator publishes."""
SUBSCRIBED = {CMD_VEL: "geometry_msgs/Twist", LICENSE_PLATE: "std_msgs/String"}
"""The type of each topic that the simulator listens to."""

CAMERA_BACKLOG = 2
"""The frames that Gazebo's camera keeps for a subscriber that has fallen behind."""
START_CLOCK, STOP_CLOCK = 0, -1


def camera_message(topic: str, briefing: Briefing, frame: Image, stamp: Time) -> Any:
    """What one of the camera's topics says of an RGB frame. On `CAMERA`, `data` is left empty."""
    message, lens = message_class(PUBLISHED[topic])(), briefing.intrinsics
    message.header.seq = round(stamp.to_sec() / briefing.frame_time)
    message.header.stamp, message.header.frame_id = stamp, "pi_camera"
    if topic == JPEG_CAMERA:
        message.format = "rgb8; jpeg compressed bgr8"
        message.data = cv2.imencode(".jpg", cv2.cvtColor(frame, cv2.COLOR_RGB2BGR))[1].tobytes()
        return message
    message.width, message.height = lens.width, lens.height
    if topic == CAMERA:
        message.encoding, message.step = "rgb8", 3 * lens.width
    else:
        focal, x, y = lens.focal_length, (lens.width - 1) / 2, (lens.height - 1) / 2
        message.distortion_model, message.D = "plumb_bob", [0.0] * 5
        message.K, message.R = [focal, 0, x, 0, focal, y, 0, 0, 1], [1, 0, 0, 0, 1, 0, 0, 0, 1]
        message.P = [focal, 0, x, 0, 0, focal, y, 0, 0, 0, 1, 0]
    return message


class Controls:
    """Gathers what is published in a frame, and gives that frame's command."""

    def __init__(self, max_speed: float = math.inf, max_turn: float = math.inf) -> None:
        self.log, self._limits = Log(), (max_speed, max_turn)
        self.has_stopped = False
        """Whether the team has stopped its clock. After that, nothing that it publishes counts."""
        self._has_started = False
        self._drives = [(0.0, 0.0)] * (TICKS + 1)  # in each tick, and from the next frame on
        self._reports: dict[int, str] = {}
        self._unscorable: Report | None = None

    def hear(self, topic: str, message: Any, tick: int = 0) -> None:
        """Take a message on one of the `SUBSCRIBED` topics."""
        if topic == CMD_VEL:
            self.drive(message, tick)
        else:
            self.report(message)

    def drive(self, twist: Any, tick: int = 0) -> None:
        """Hold a velocity from this tick of the frame until the next one, as Gazebo does."""
        speed, turn = twist.linear.x, twist.angular.z
        if math.isnan(speed) or math.isnan(turn):
            self.log.warn("Ignored a Twist with a NaN in it. Look for a division of 0 by 0.")
        else:
            drive = held(float(speed), self._limits[0]), held(float(turn), self._limits[1])
            self._drives[tick:] = [drive] * (TICKS + 1 - tick)

    def report(self, message: Any) -> None:
        """Take text such as `team,password,4,XR58`, or a `std_msgs/String` of it."""
        text = getattr(message, "data", message)
        try:
            _team, _password, number, plate = text.split(",")
            stall = int(number)
        except (AttributeError, TypeError, ValueError):
            warning = f"Ignored the report {text!r:.80}. Write it like 'team,password,4,XR58'."
            self.log.warn(warning, "malformed report")
            return
        if self.has_stopped:
            return
        if stall == STOP_CLOCK:
            self.has_stopped = True
        elif stall == START_CLOCK:
            self._has_started = True
        elif NO_REPORT < stall < OTHER_STALL and is_plate(tidy_plate(plate)):
            self._reports.pop(stall, None)  # only the last for a stall counts
            self._reports[stall] = plate
        else:
            self._unscorable = stall, plate  # for the referee to log, if there is room

    def command(self) -> Command:
        """A frame carries one report, so a finish waits, at rest, for any that are queued."""
        if stall := next(iter(self._reports), None):
            report: Report | None = stall, self._reports.pop(stall)
        else:
            report, self._unscorable = self._unscorable, None
        started, self._has_started = self._has_started, False
        if self.has_stopped:
            return Command(report=report, finished=not self._reports, started=started)
        # The mean keeps a timed turn's angle, though it may end between two frames.
        speed, turn = map(fmean, zip(*self._drives[:TICKS], strict=True))
        self._drives[:] = self._drives[-1:] * (TICKS + 1)
        return Command(speed, turn, report, started=started)
