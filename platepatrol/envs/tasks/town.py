"""An environment under the road rules, with its referee's events put into words."""

from typing import Any

from platepatrol.core.clock import FRAME_RATE
from platepatrol.envs.adapter.env import TaskEnv, Truth
from platepatrol.envs.tasks.referee import KINDS
from platepatrol.envs.tasks.reports import OTHER_STALL, SYMBOLS
from platepatrol.envs.tasks.scoresheet import Event, EventKind, Scoresheet
from platepatrol.viewer.dashboard import Scorecard

_WORDS = {
    EventKind.PLATE_RIGHT: "P{subject} {plate}: right",
    EventKind.PLATE_WRONG: "P{subject} {plate}: wrong",
    EventKind.PLATE_UNSEEN: "P{subject} {plate}: its panel has not yet been seen close up",
    EventKind.MALFORMED_PLATE: "Ignored {plate} for P{subject}: not two letters and two digits",
    EventKind.UNKNOWN_STALL: "Ignored {plate} for {stall}: no such stall",
    EventKind.LAP: "Lap of the outer loop",
    EventKind.OFF_ROAD: "{spell} the road",
    EventKind.RED_LIGHT: "Crossed the line on red",
    EventKind.STOP_SIGN: "Did not halt at a stop sign",
    EventKind.FINISHED: "Finished",
    EventKind.TIME_LIMIT: "Out of time",
}
_REPORTS = EventKind.PLATE_RIGHT, EventKind.PLATE_WRONG, EventKind.PLATE_UNSEEN


class Referee:
    """Keeps the scoresheet of one environment's episode."""

    def __init__(self, truth: Truth) -> None:
        self._state = truth.arrays
        track: Any = self._state.model.world
        self.sheet = Scoresheet(track.max_score, truth.plates)
        """The score so far, and the timed list of all that has happened."""

    def write_up(self) -> None:
        """Put the events of the last step on the sheet."""
        if count := self._state["referee"]["events"].item():
            for row in self._state["events"][0, :count].tolist():
                self.sheet.record(self._event(*row))

    def _event(
        self, frame: int, number: int, points: int, subject: int, place: Any, codes: Any
    ) -> Event:
        kind, plate = KINDS[number], "".join(SYMBOLS[code] for code in codes)
        if kind in _WORDS:
            stall = "a stall outside 1-99" if subject == OTHER_STALL else f"stall {subject}"
            spell = "Still off" if subject else "Left"
            text = _WORDS[kind].format(subject=subject, plate=plate, stall=stall, spell=spell)
        else:
            text = f"Touched {self._state.model.world.names[subject]}"
        x, y = (round(metres, 3) for metres in place.tolist())
        report = (subject, plate) if kind in _REPORTS else None
        return Event(frame / FRAME_RATE, kind, points, text, x, y, report)


class TownEnv(TaskEnv):
    """Plays a task under `RoadRules`, and has a `referee` whose `sheet` lists what happened."""

    def _begin(self, options: dict[str, Any]) -> None:
        super()._begin(options)
        self.referee = Referee(self.state)

    def _after_step(self) -> None:
        self.referee.write_up()

    def _scorecard(self) -> Scorecard:
        return self.referee.sheet.scorecard(self.track)
