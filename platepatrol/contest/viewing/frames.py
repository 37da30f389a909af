"""Saving the camera's frames as they were given to the agent."""

import re
from collections.abc import Callable
from pathlib import Path

from platepatrol.core.arrays import Image
from platepatrol.core.atomic import write_atomically
from platepatrol.core.errors import InputError
from platepatrol.perception.images import png_bytes
from platepatrol.support.files import check_writable, is_marked

_NAME = re.compile(r"frame-[0-9]{4,}\.png")


def frame_saver(folder: Path, *, overwrite: bool) -> Callable[[int, Image], None]:
    """The function that saves a frame. An earlier run's frames go only when a new one comes.

    A file that only has a frame's name, and not our mark, stays unless its name is needed.
    """
    named = [path for path in folder.glob("frame-*.png") if _NAME.fullmatch(path.name)]
    earlier = [path for path in named if path.is_file() and is_marked(path)]
    if named and not overwrite:
        raise InputError(
            f"{folder} already holds frames. Choose another folder, or add --overwrite."
        )
    check_writable(folder / "frame-0000.png", overwrite=True)

    def save(number: int, image: Image) -> None:
        while earlier:
            earlier.pop().unlink(missing_ok=True)
        write_atomically(folder / f"frame-{number:04}.png", png_bytes(image))

    return save
