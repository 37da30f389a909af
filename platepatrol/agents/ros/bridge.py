"""An agent that takes Gazebo's place on a real ROS network, and does what the nodes there say."""

import time
from collections.abc import Callable
from contextlib import suppress

from platepatrol.agents.interface import Briefing, Command, ExternalAgent, Observation
from platepatrol.agents.ros import controls, gazebo
from platepatrol.agents.ros.controls import CAMERA, CLOCK, PUBLISHED, SUBSCRIBED, Controls
from platepatrol.agents.ros.log import Log
from platepatrol.agents.ros.messages import message_class, serialise
from platepatrol.agents.ros.network import RosNetwork
from platepatrol.agents.ros.protocol import SIMULATOR
from platepatrol.agents.ros.times import SECOND, Time
from platepatrol.core.arrays import Image
from platepatrol.core.clock import FRAME_RATE, TICKS
from platepatrol.core.errors import InputError

BEATS = 16
"""How often the clock is published in a frame."""
USE_SIM_TIME = "/use_sim_time"


class RosBridge(ExternalAgent):
    """Publishes the camera and the clock at `speed` times real time, and obeys what comes back.

    The world stands still, with the clock running, until a node joins the robot's topics.
    """

    def __init__(self, speed: float = 1.0, notice: Callable[[str], None] = print) -> None:
        self._beat_seconds, self._notice = 1 / (FRAME_RATE * BEATS * speed), notice
        self._has_begun = self._is_closed = False
        log = Log()
        self._network = network = RosNetwork(
            SIMULATOR,
            PUBLISHED,
            SUBSCRIBED,
            gazebo.SERVICES,
            lambda service: gazebo.answer(service, log),
            controls.CAMERA_BACKLOG,
            log.warn,
        )
        self._was_simulated = network.call_master("getParam", USE_SIM_TIME) is True
        network.call_master("setParam", USE_SIM_TIME, True)

    def reset(self, briefing: Briefing) -> None:
        self._briefing, self._controls = briefing, Controls(briefing.max_speed, briefing.max_turn)
        self._beats, self._due = 0, time.monotonic()
        self._notice(f"Ready, with the master at {self._network.master}. Start your nodes now.")

    def act(self, observation: Observation) -> Command:
        while not (self._has_begun or self._must_stop):
            self._pass_frame(observation["camera"])
            watched = any(map(self._network.has_subscribers, controls.CAMERA_TOPICS))
            if watched or self._network.has_had_publisher:
                self._has_begun = True
                self._notice("A node has joined. Ctrl-C ends the episode and prints its score.")
        self._pass_frame(observation["camera"])
        self._controls.has_stopped |= self._must_stop
        return self._controls.command()

    def close(self) -> None:
        if not self._is_closed:
            self._is_closed = True
            with suppress(InputError):  # or later nodes would wait for a clock that never comes
                if not self._was_simulated:
                    self._network.call_master("deleteParam", USE_SIM_TIME)
            self._network.close()

    @property
    def _must_stop(self) -> bool:
        return self.is_interrupted or self._network.is_closed or self._controls.has_stopped

    def _pass_frame(self, frame: Image) -> None:
        """Let one frame's time go by. After a hold-up, such as a pause, it does not hurry."""
        network = self._network
        self._due = max(self._due, time.monotonic() - BEATS * self._beat_seconds / 4)
        for beat in range(BEATS):
            self._beats += 1
            stamp = Time(0, self._beats * SECOND // (FRAME_RATE * BEATS))
            network.publish(CLOCK, serialise(message_class(PUBLISHED[CLOCK])(stamp)))
            if not beat:
                self._publish_pictures(frame, stamp)
            self._due += self._beat_seconds
            time.sleep(max(self._due - time.monotonic(), 0))
            while not network.inbox.empty():
                topic, message = network.inbox.get()
                self._controls.hear(topic, message, round(beat * TICKS / BEATS))

    def _publish_pictures(self, frame: Image, stamp: Time) -> None:
        for topic in controls.CAMERA_TOPICS:
            if self._network.has_subscribers(topic):
                message = controls.camera_message(topic, self._briefing, frame, stamp)
                if topic == CAMERA:
                    message.data = frame.tobytes()
                self._network.publish(topic, serialise(message))
