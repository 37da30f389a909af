"""The benchmark: fixed episodes, each seed with a track and conditions of its own.

A change to any of them needs a new `VERSION`. Seeds below `FIRST_SEED` are for training.
"""

from dataclasses import dataclass

from platepatrol.core.errors import InputError
from platepatrol.envs.conditions import CLEAR, NAMES

VERSION = 1
FIRST_SEED = 1_000_000
STRENGTHS = (0.25, 0.5, 0.75, 1.0)

_EPISODES = {
    "classic": [("classic", CLEAR)] * 100,
    "weather": [("classic", CLEAR)] * 10
    + [("classic", f"{name}:{strength:g}") for name in sorted(NAMES) for strength in STRENGTHS] * 5,
    "towns": [(f"generated:{side}x{side}", CLEAR) for side in (5, 7, 7, 7, 10)] * 10,
}
SUITES = tuple(_EPISODES)
_SEEDS_APART = 10_000


@dataclass(frozen=True)
class Suite:
    name: str

    def __post_init__(self) -> None:
        if self.name not in SUITES:
            raise InputError(f"No suite {self.name!r}. Use {', '.join(SUITES)}.")

    def __str__(self) -> str:
        return f"the {self.name} suite, version {VERSION}"

    @property
    def episodes(self) -> dict[int, tuple[str, str]]:
        """Each seed's track and conditions."""
        first = FIRST_SEED + _SEEDS_APART * SUITES.index(self.name)
        return dict(enumerate(_EPISODES[self.name], first))
