"""Showing an episode while it is played."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

from platepatrol.agents import Agent, Sketch
from platepatrol.contest.contestant import AgentError, blamed_on_agent
from platepatrol.contest.episode import Episode
from platepatrol.core.arrays import Image
from platepatrol.core.clock import FRAME_RATE
from platepatrol.envs.display.dashboard import camera_area

if TYPE_CHECKING:
    from platepatrol.contest.viewing.viewer import Viewer

FINAL_FRAMES = FRAME_RATE
"""The last picture stays for a second, for the score to be read."""


@dataclass(frozen=True)
class Audience:
    viewer: "Viewer | None" = None
    add_to_video: Callable[[Image], None] | None = None
    save_frame: Callable[[int, Image], None] | None = None

    @property
    def wants_pictures(self) -> bool:
        return bool(self.add_to_video or (self.viewer and not self.viewer.window.closed))

    def show(self, picture: Image, camera_image: Image) -> None:
        if self.add_to_video:
            self.add_to_video(picture)
        if self.viewer:
            self.viewer.watch(picture, camera_image)


def play_for(audience: Audience, episode: Episode, agent: Agent | None) -> Iterator[None]:
    """Play the episode, yielding after each frame. An agent that failed to load is None."""
    for observation in episode.frames(pristine=audience != Audience()):
        image = observation["camera"]
        if audience.save_frame:
            audience.save_frame(episode.env.state.frame, image)
        if agent and audience.wants_pictures:
            try:
                audience.show(sketched_picture(episode, image, agent), image)
            except AgentError as failure:
                episode.failure = failure
                break
        yield
    if audience.wants_pictures:
        image = episode.env.camera_image()
        picture = episode.env.picture(image)
        for _ in range(FINAL_FRAMES):
            audience.show(picture, image)


def sketch_over(picture: Image, camera_size: tuple[int, int]) -> Sketch:
    """To draw on a dashboard's camera."""
    return Sketch(camera_area(camera_size).of(picture), camera_size)


def sketched_picture(episode: Episode, camera_image: Image, agent: Agent) -> Image:
    """The dashboard, with the agent's own drawing over its camera."""
    picture = episode.env.picture(camera_image)
    with blamed_on_agent():
        agent.draw(sketch_over(picture, episode.equipment.camera_size))
    return picture
