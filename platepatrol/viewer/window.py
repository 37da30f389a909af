"""A pygame window that shows pictures at a steady rate, and says what keys and mouse are doing."""

import os
from contextlib import AbstractContextManager
from typing import NamedTuple

from platepatrol.core.arrays import Image
from platepatrol.core.clock import FRAME_RATE
from platepatrol.core.errors import InputError

os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
import pygame
from pygame._sdl2 import video  # the only windows that both pygame and pygame-ce have

_REPEAT_MILLISECONDS = (350, 40)


class Key(NamedTuple):
    """One press of a key."""

    name: str  # such as "space", "left" or "a"
    text: str  # what it types, if anything
    is_repeat: bool  # whether it is only still being held


class Window(AbstractContextManager["Window"]):
    """A window, which opens with its first picture and shows no more once it is closed."""

    def __init__(self) -> None:
        pygame.display.init()
        pygame.key.set_repeat(*_REPEAT_MILLISECONDS)
        self._clock = pygame.time.Clock()
        self._window: video.Window | None = None
        self.closed = False
        self.held: set[str] = set()
        """The names of the keys that are down."""
        self.cursor: tuple[float, float] | None = None
        """Where the mouse is, in the picture's pixels."""
        self.pressed_at: tuple[float, float] | None = None
        """Where the mouse is, if its button has been down since the picture before."""

    def __exit__(self, *_: object) -> None:
        self.close()

    def show(self, picture: Image) -> list[Key]:
        """Show a picture for one frame, and return the keys pressed since the last one."""
        if self.closed:
            return []
        size = picture.shape[1], picture.shape[0]
        if self._window is None:
            self._window = video.Window("Plate Patrol", size, resizable=True)
            self._renderer = video.Renderer(self._window, accelerated=0)
        image = pygame.image.frombuffer(picture.tobytes(), size, "RGB")
        area = image.get_rect().fit(pygame.Rect((0, 0), self._window.size))
        if area.size != size:
            image = pygame.transform.smoothscale(image, area.size)
        self._renderer.draw_color = (*picture[0, 0].tolist(), 255)
        self._renderer.clear()
        if area.width and area.height:
            video.Texture.from_surface(self._renderer, image).draw(dstrect=area)
        self._renderer.present()
        self._clock.tick(FRAME_RATE)
        return self._read_events(area, size[0] / max(area.width, 1))

    def close(self) -> None:
        self.closed = True
        if self._window:
            del self._renderer  # which SDL must free before its window
            self._window.destroy()
            self._window = None

    def _read_events(self, area: pygame.Rect, scale: float) -> list[Key]:
        keys, clicked = [], False
        for event in pygame.event.get():
            if event.type in (pygame.MOUSEMOTION, pygame.MOUSEBUTTONDOWN):
                self.cursor = (event.pos[0] - area.left) * scale, (event.pos[1] - area.top) * scale
                is_press = event.type == pygame.MOUSEBUTTONDOWN
                clicked |= is_press and event.button == pygame.BUTTON_LEFT
            elif event.type == pygame.KEYDOWN:
                name = pygame.key.name(event.key)
                keys.append(Key(name, event.unicode, is_repeat=name in self.held))
                self.held.add(name)
            elif event.type == pygame.KEYUP:
                self.held.discard(pygame.key.name(event.key))
            elif event.type in (pygame.QUIT, pygame.WINDOWCLOSE):
                self.close()
        self.pressed_at = self.cursor if clicked or pygame.mouse.get_pressed()[0] else None
        return keys


def open_window(remedy: str) -> Window:
    """A window that somebody can see. With no display, SDL would draw to nowhere unasked."""
    window = Window()
    is_unseen = pygame.display.get_driver() in ("offscreen", "dummy")
    if is_unseen and "SDL_VIDEODRIVER" not in os.environ:
        raise InputError(f"There is no display to open a window on. {remedy}")
    return window
