"""A private, silent connection to PyBullet."""

import weakref
from functools import partial
from typing import Any

from platepatrol.support.descriptors import native_stderr_silenced

with native_stderr_silenced():
    import pybullet

__all__ = ["BulletClient", "pybullet"]


class BulletClient:
    """The `pybullet` module, with every function bound to one client of our own.

    Calls that are made in every frame give `pybullet` the `id` themselves, which is quicker.
    """

    def __init__(self) -> None:
        self.id = pybullet.connect(pybullet.DIRECT)
        if self.id == 0:  # a user's calls that name no client go to this one, so leave it free
            self.id = pybullet.connect(pybullet.DIRECT)
            pybullet.disconnect(0)
        # Runs at most once, so a second close cannot hit a client that has reused the number.
        self.close = weakref.finalize(self, pybullet.disconnect, self.id)

    def __getattr__(self, name: str) -> Any:
        member = getattr(pybullet, name)
        if callable(member):
            member = partial(member, physicsClientId=self.id)
        setattr(self, name, member)
        return member
