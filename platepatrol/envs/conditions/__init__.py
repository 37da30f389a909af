"""Bad weather and bad cameras: naming them here, and drawing them in `weather`."""

import re
from dataclasses import dataclass
from typing import Self

from platepatrol.core.errors import InputError

CLEAR, RANDOM = "clear", "random"
NAMES = ("worn", "shadows", "fog", "glare", "rain", "blur", "dusk", "noisy")
"""The conditions, in the order that they act on a picture, from the road to the camera's sensor."""
DEFAULT_STRENGTH = 0.5


@dataclass(frozen=True)
class Conditions:
    """Some conditions by name, each with a strength above 0 and at most 1."""

    strengths: tuple[tuple[str, float], ...] = ()

    @classmethod
    def parse(cls, text: str) -> Self:
        """Read `fog`, `fog:0.8`, or several such as `dusk+rain:0.3`."""
        if not isinstance(text, str):
            raise InputError(f"Conditions are text, such as 'fog' or 'fog:0.8', not {text!r}.")
        strengths = {}
        for part in re.split(r"\+|,(?=[a-z])", "".join(text.lower().split())):
            name, colon, number = part.partition(":")
            if name not in (CLEAR, *NAMES, RANDOM) or name in strengths:
                raise InputError(
                    f"Cannot read the conditions '{text}'. Use {CLEAR}, {', '.join(sorted(NAMES))} "
                    f"or {RANDOM}, once each, and with a strength if you like: fog:0.8."
                )
            if colon and not (re.fullmatch(r"[0-9]*\.?[0-9]+", number) and float(number) <= 1):
                raise InputError(f"A strength is a number from 0 to 1, such as {name}:0.8.")
            strengths[name] = float(number) if colon else DEFAULT_STRENGTH
        return cls(tuple((n, strengths[n]) for n in (*NAMES, RANDOM) if strengths.get(n)))

    def __str__(self) -> str:
        return "+".join(f"{name}:{strength:g}" for name, strength in self.strengths) or CLEAR

    def sampled(self, seed: int) -> "Conditions":
        """These conditions, with `random` replaced by the one of the others that a seed picks."""
        strengths = dict(self.strengths)
        if RANDOM in strengths:
            others = [name for name in NAMES if name not in strengths] or NAMES
            strengths.setdefault(others[seed % len(others)], strengths[RANDOM])
        return Conditions(tuple((name, strengths[name]) for name in NAMES if name in strengths))
