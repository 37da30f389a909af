"""Showing a replay."""

from dataclasses import replace
from typing import TYPE_CHECKING

from platepatrol.contest.replay import Replay
from platepatrol.contest.viewing.live import sketch_over
from platepatrol.core.arrays import Image
from platepatrol.core.clock import FRAME_RATE
from platepatrol.core.drawing import BRIGHT
from platepatrol.core.geometry import wrap_angle
from platepatrol.envs.conditions import Conditions
from platepatrol.envs.conditions.weather import Weather
from platepatrol.envs.seeding import EpisodeSeeds
from platepatrol.envs.venue import Venue
from platepatrol.envs.world.robot import RobotState, camera_intrinsics

if TYPE_CHECKING:
    from platepatrol.contest.viewing.viewer import Viewer

SKIP_FRAMES = 2 * FRAME_RATE

_KEYS = "Space: {}  Left/Right: step  Up/Down: 2 s  N: next loss  Click: seek  Esc: close"
_STEPS = {"right": 1, "left": -1, "up": SKIP_FRAMES, "down": -SKIP_FRAMES}


class Playback:
    """Draws any frame of a replay, in any order."""

    def __init__(self, replay: Replay) -> None:
        self._replay = replay
        self.last_frame = len(replay.moments) - 1
        self._venue = Venue(replay.track, "fast")
        self._venue.stage.show_plates(replay.plates)
        result = replay.result
        self._weather = Weather(
            Conditions.parse(result.conditions), EpisodeSeeds.of(result.seed).weather
        )
        self._intrinsics = camera_intrinsics(*replay.camera_size)
        self._trail = [moment.robot.pose for moment in replay.moments]

    def draw(self, frame: int) -> tuple[Image, Image]:
        """The dashboard, and the camera's frame."""
        replay, result = self._replay, self._replay.result
        venue, robot = self._venue, self._robot_at(frame)
        venue.stage.show(replay.moments[frame])
        camera = robot.camera(self._intrinsics)
        image = self._weather.photograph(venue.vantage(camera, robot, frame))
        picture = venue.dashboard.draw(image, replay.scoresheet_at(frame), self._trail[: frame + 1])
        sketch = sketch_over(picture, replay.camera_size)
        sketch.text(f"{result.agent}, seed {result.seed}", colour=BRIGHT)
        if result.error and frame == self.last_frame:
            sketch.text(f"Failed here, and scores {result.score}: {result.error.splitlines()[-1]}")
        return picture, image

    def _robot_at(self, frame: int) -> RobotState:
        """With its speeds, which a blurred picture needs and a replay does not keep."""
        before, now = self._trail[max(frame - 1, 0)], self._trail[frame]
        return replace(
            self._replay.moments[frame].robot,
            velocity=((now.x - before.x) * FRAME_RATE, (now.y - before.y) * FRAME_RATE, 0.0),
            angular_velocity=(0.0, 0.0, wrap_angle(now.heading - before.heading) * FRAME_RATE),
        )

    def next_loss(self, frame: int) -> int:
        """The next frame with a penalty or a wrong plate, going round to the first."""
        events = self._replay.events
        losses = [e.frame for e in events if e.points < 0 or (e.report and not e.points)]
        return next((loss for loss in losses if loss > frame), losses[0] if losses else frame)

    def show_in(self, viewer: "Viewer") -> None:
        """Until the window is closed."""
        from platepatrol.contest.viewing.viewer import TIMELINE

        frame, window = 0, viewer.window
        while not window.closed:
            keys = _KEYS.format("play " if viewer.paused else "pause")
            pressed = viewer.show(*self.draw(frame), keys, frame / max(self.last_frame, 1))
            target = frame
            for name, *_ in pressed:
                target = self._seek(name, target)
                if name == "space":
                    viewer.paused = not viewer.paused
                    target = 0 if frame == self.last_frame else target
                elif name == "escape":
                    window.close()
                viewer.paused |= name in ("left", "right", "n")
            if window.pressed_at and window.pressed_at[1] >= TIMELINE.top - TIMELINE.height:
                share = (window.pressed_at[0] - TIMELINE.left) / TIMELINE.width
                target = round(share * self.last_frame)
            elif target == frame and not viewer.paused:
                target += 1
            frame = min(max(target, 0), self.last_frame)
            viewer.paused |= frame == self.last_frame

    def _seek(self, key: str, frame: int) -> int:
        jumps = {"home": 0, "end": self.last_frame, "n": self.next_loss(frame)}
        return jumps.get(key, frame + _STEPS.get(key, 0))
