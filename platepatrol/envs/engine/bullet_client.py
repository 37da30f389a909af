"""A private, silent connection to PyBullet."""

import weakref
from functools import partial
from typing import Any

from platepatrol.support.descriptors import native_stderr_silenced

with native_stderr_silenced():
    import pybullet


class BulletClient:
    """The `pybullet` module, with every function bound to one client of our own."""

    def __init__(self) -> None:
        self._client = pybullet.connect(pybullet.DIRECT)
        if self._client == 0:  # a user's calls that name no client go to this one, so leave it free
            self._client = pybullet.connect(pybullet.DIRECT)
            pybullet.disconnect(0)
        # Runs at most once, so a second close cannot hit a client that has reused the number.
        self.close = weakref.finalize(self, pybullet.disconnect, self._client)

    def __getattr__(self, name: str) -> Any:
        member = getattr(pybullet, name)
        if callable(member):
            member = partial(member, physicsClientId=self._client)
        setattr(self, name, member)
        return member
