"""An environment under the road rules, with its referee's events put into words."""

from functools import cached_property
from typing import Any

from platepatrol.core.arrays import Array
from platepatrol.core.clock import FRAME_RATE
from platepatrol.core.plates import PLATE_SLOTS
from platepatrol.envs.adapter.env import TaskEnv
from platepatrol.envs.engine.state import State
from platepatrol.envs.tasks.referee import KINDS
from platepatrol.envs.tasks.reports import OTHER_STALL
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
    EventKind.STARTED: "The clock started",
    EventKind.FINISHED: "Finished",
    EventKind.TIME_LIMIT: "Out of time",
}
_REPORTS = EventKind.PLATE_RIGHT, EventKind.PLATE_WRONG, EventKind.PLATE_UNSEEN


class Referee:
    """Keeps the scoresheet of one environment's episode. Nothing is worded until it is read."""

    def __init__(self, state: State) -> None:
        self._model, self._symbols = state.model, state.symbols[0].tolist()
        self._unworded: list[tuple[Any, ...]] = []

    @cached_property
    def sheet(self) -> Scoresheet:
        """The score so far, and the timed list of all that has happened."""
        track: Any = self._model.world
        sheet = Scoresheet(track.max_score, track.plates(self._symbols))
        for row in self._unworded:
            sheet.record(self._event(*row))
        return sheet

    def note(self, events: Array) -> None:
        """Take the `EVENT`s of a step."""
        if "sheet" in vars(self):  # somebody may be holding it
            for row in events.tolist():
                self.sheet.record(self._event(*row))
        else:
            self._unworded += events.tolist()

    def _event(
        self, frame: int, number: int, points: int, subject: int, codes: int, x: float, y: float
    ) -> Event:
        kind, plate = KINDS[number], codes.to_bytes(len(PLATE_SLOTS)).decode()
        if words := _WORDS.get(kind):
            stall = "a stall outside 1-99" if subject == OTHER_STALL else f"stall {subject}"
            spell = "Still off" if subject else "Left"
            text = words.format(subject=subject, plate=plate, stall=stall, spell=spell)
        else:
            text = f"Touched {self._model.world.names[subject]}"
        report = (subject, plate) if kind in _REPORTS else None
        return Event(frame / FRAME_RATE, kind, points, text, round(x, 3), round(y, 3), report)


class TownEnv(TaskEnv):
    """Plays a task under `RoadRules`, and has a `referee` whose `sheet` lists what happened."""

    def _begin(self, options: dict[str, Any]) -> None:
        super()._begin(options)
        self.referee = Referee(self.state.arrays)

    def _after_step(self) -> None:
        state = self.state.arrays
        if count := state["referee"]["events"].item():
            self.referee.note(state["events"][0, :count])

    def _scorecard(self) -> Scorecard:
        return self.referee.sheet.scorecard(self.track, self.state.frame)
