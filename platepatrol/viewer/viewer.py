"""The dashboard in a window, over a strip with the keys and the colour under the cursor."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager

import cv2
import numpy as np

from platepatrol.core.arrays import Image
from platepatrol.core.clock import FRAME_RATE
from platepatrol.core.drawing import BACKGROUND, BRIGHT, DIM, ORANGE, Area, write, write_up_to
from platepatrol.viewer.dashboard import SIZE, camera_area
from platepatrol.viewer.window import Key, open_window

TIMELINE = Area(12, SIZE[1], SIZE[0] - 24, 8)

_STRIP_HEIGHT = 44
_TEXT_TOP = SIZE[1] + 16
_TEXT_SIZE = 18
_REPLAY_KEYS = "Space: {}  Left/Right: step  Up/Down: 2 s  N: next loss  Click: seek  Esc: close"
_STEPS = {"right": 1, "left": -1, "up": 2 * FRAME_RATE, "down": -2 * FRAME_RATE}


class Viewer(AbstractContextManager["Viewer"]):
    """A window on a live episode or a replay, which its user can pause."""

    def __init__(self) -> None:
        self.window = open_window("To watch without one, use --video run.mp4.")
        self.paused = False

    def __exit__(self, *_: object) -> None:
        self.window.close()

    def show(
        self, picture: Image, camera_image: Image, keys: str, played: float | None = None
    ) -> list[Key]:
        """Show one frame, and return the keys pressed. `played` fills so much of a timeline."""
        canvas = np.vstack([picture, np.full((_STRIP_HEIGHT, SIZE[0], 3), BACKGROUND, np.uint8)])
        write(canvas, keys, (TIMELINE.left, _TEXT_TOP), _TEXT_SIZE, BRIGHT if self.paused else DIM)
        if played is not None:
            bar = TIMELINE.of(canvas)
            bar[:] = DIM
            bar[:, : round(played * TIMELINE.width)] = ORANGE
        if pixel := self._pixel_under_cursor(camera_image):
            text, right = describe_pixel(camera_image, *pixel), TIMELINE.left + TIMELINE.width
            write_up_to(canvas, text, (right - 28, _TEXT_TOP), _TEXT_SIZE, BRIGHT)
            Area(right - 20, _TEXT_TOP, 20, 20).of(canvas)[:] = camera_image[pixel[1], pixel[0]]
        return self.window.show(canvas)

    def watch(self, picture: Image, camera_image: Image) -> None:
        """Show one frame of a live episode, for as long as the user has it paused."""
        while not self.window.closed:
            space = "Paused.  Space: go on" if self.paused else "Space: pause"
            keys = f"{space}   Right: one frame   Esc: close"
            names = [key.name for key in self.show(picture, camera_image, keys)]
            if "escape" in names:
                self.window.close()
            self.paused = "right" in names or self.paused != ("space" in names)
            if "right" in names or not self.paused:
                return

    def play_back(
        self, draw: Callable[[int], tuple[Image, Image]], last_frame: int, losses: Sequence[int]
    ) -> None:
        """Show a replay until the window is closed. `losses` are the frames that N jumps to."""
        frame, window = 0, self.window
        while not window.closed:
            keys = _REPLAY_KEYS.format("play " if self.paused else "pause")
            pressed, target = self.show(*draw(frame), keys, frame / max(last_frame, 1)), frame
            for name, *_ in pressed:
                next_loss = next((n for n in losses if n > target), losses[0] if losses else target)
                jumps = {"home": 0, "end": last_frame, "n": next_loss}
                target = jumps.get(name, target + _STEPS.get(name, 0))
                if name == "space":
                    self.paused = not self.paused
                    target = 0 if frame == last_frame else target
                elif name == "escape":
                    window.close()
                self.paused |= name in ("left", "right", "n")
            if window.pressed_at and window.pressed_at[1] >= TIMELINE.top - TIMELINE.height:
                target = round((window.pressed_at[0] - TIMELINE.left) / TIMELINE.width * last_frame)
            elif target == frame and not self.paused:
                target += 1
            frame = min(max(target, 0), last_frame)
            self.paused |= frame == last_frame

    def _pixel_under_cursor(self, camera_image: Image) -> tuple[int, int] | None:
        height, width, _ = camera_image.shape
        area = camera_area((width, height))
        if self.window.cursor:
            across = (self.window.cursor[0] + 0.5 - area.left) / area.width
            down = (self.window.cursor[1] + 0.5 - area.top) / area.height
            if 0 <= across < 1 and 0 <= down < 1:
                return int(across * width), int(down * height)
        return None


def describe_pixel(image: Image, x: int, y: int) -> str:
    """A pixel's place and its colour as the agent was given it, with HSV on OpenCV's scales."""
    rgb, hsv = image[y, x], cv2.cvtColor(image[y : y + 1, x : x + 1], cv2.COLOR_RGB2HSV)[0, 0]
    return f"x {x}  y {y}   RGB {' '.join(map(str, rgb))}   HSV {' '.join(map(str, hsv))}"
