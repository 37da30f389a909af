"""Saving the camera's frames as they were given to the agent."""

from collections.abc import Callable
from pathlib import Path

from platepatrol.envs.render.scene import Image
from platepatrol.errors import InputError
from platepatrol.files import check_writable, write_atomically
from platepatrol.perception.images import png_bytes


def frame_saver(folder: Path, *, overwrite: bool) -> Callable[[int, Image], None]:
    """The function that saves a frame. An earlier run's frames go only when a new one comes."""
    earlier = list(folder.glob("frame-[0-9][0-9][0-9][0-9].png"))
    if earlier and not overwrite:
        raise InputError(
            f"{folder} already holds frames. Choose another folder, or add --overwrite."
        )
    check_writable(folder / "frame-0000.png", overwrite=True)

    def save(number: int, image: Image) -> None:
        while earlier:
            earlier.pop().unlink(missing_ok=True)
        write_atomically(folder / f"frame-{number:04}.png", png_bytes(image))

    return save
