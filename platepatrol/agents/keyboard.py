"""A person at the keyboard, as an agent."""

import re

from platepatrol.agents import Agent, Command, Observation, Sketch
from platepatrol.core.plates import ALPHABET
from platepatrol.envs.tasks.reports import Report
from platepatrol.viewer.window import Key

SPEED = 0.45
FAST_SPEED = 0.9
TURN = 2.0
RESPONSE = 0.5
"""The fraction of a change that is made in one frame, so that a tap is a small correction."""

_LONGEST_ENTRY = 8


class KeyboardAgent(Agent):
    """Drives by the arrow keys, and reports the plates that are typed."""

    KEYS = "Arrows: drive   Shift: faster   Type 4XR58, Enter: report   Esc: finish"

    def __init__(self) -> None:
        self._speed = self._turn = 0.0
        self._held: set[str] = set()
        self._typed = ""
        self._hint = ""
        self._reports: list[Report] = []
        self._is_finishing = False

    def hear(self, pressed: list[Key], held: set[str], *, closed: bool) -> None:
        self._held = held | {key.name for key in pressed}
        self._is_finishing |= closed or "escape" in self._held
        for name, text, _ in pressed:
            if name == "backspace":
                self._typed = self._typed[:-1]
            elif name in ("return", "enter"):
                self._submit()
            elif text.upper() in set(ALPHABET):
                self._typed, self._hint = (self._typed + text.upper())[:_LONGEST_ENTRY], ""

    def act(self, observation: Observation) -> Command:
        held = self._held
        top_speed = FAST_SPEED if held & {"left shift", "right shift"} else SPEED
        self._speed += RESPONSE * (top_speed * (("up" in held) - ("down" in held)) - self._speed)
        self._turn += RESPONSE * (TURN * (("left" in held) - ("right" in held)) - self._turn)
        report = self._reports.pop(0) if self._reports else None
        # Rounded, or a robot that once reversed would count as reversing for ever after.
        return Command(
            round(self._speed, 2),
            round(self._turn, 2),
            report,
            self._is_finishing and not self._reports,
        )

    def draw(self, sketch: Sketch) -> None:
        sketch.text(f"Stall and plate: {self._typed}_\n{self._hint}")

    def _submit(self) -> None:
        if match := re.fullmatch(r"P?(\d{1,2})([A-Z]{2}\d{2})", self._typed):
            self._reports.append((int(match[1]), match[2]))
            self._typed = ""
        else:
            self._hint = "Type the stall's number, two letters and two digits, like 4XR58"
