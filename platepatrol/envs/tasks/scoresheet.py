"""An episode's timed events, and the score that they add up to."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum
from typing import TYPE_CHECKING

from platepatrol.core.arrays import Colour
from platepatrol.core.clock import FRAME_RATE
from platepatrol.core.drawing import BAD, BRIGHT, DIM, GOOD
from platepatrol.viewer.dashboard import MOST_CARDS, Card, Scorecard

if TYPE_CHECKING:
    from platepatrol.envs.worlds.tracks.track import Track


class EventKind(StrEnum):
    """What the referee noted."""

    PLATE_RIGHT = "plate_right"
    PLATE_WRONG = "plate_wrong"
    PLATE_UNSEEN = "plate_unseen"
    MALFORMED_PLATE = "malformed_plate"
    UNKNOWN_STALL = "unknown_stall"
    LAP = "lap"
    PEDESTRIAN = "pedestrian"
    VEHICLE = "vehicle"
    OFF_ROAD = "off_road"
    RED_LIGHT = "red_light"
    STOP_SIGN = "stop_sign"
    CONE = "cone"
    OBSTACLE = "obstacle"
    FINISHED = "finished"
    TIME_LIMIT = "time_limit"
    STARTED = "started"


PENALTIES = frozenset(
    {
        EventKind.PEDESTRIAN,
        EventKind.VEHICLE,
        EventKind.OFF_ROAD,
        EventKind.RED_LIGHT,
        EventKind.STOP_SIGN,
        EventKind.CONE,
        EventKind.OBSTACLE,
    }
)
IGNORED_REPORTS = frozenset({EventKind.MALFORMED_PLATE, EventKind.UNKNOWN_STALL})
ENDINGS = frozenset({EventKind.FINISHED, EventKind.TIME_LIMIT})


@dataclass(frozen=True)
class Event:
    """Something that the referee noted, at so many simulated seconds."""

    time: float
    kind: EventKind
    points: int
    """The change in the score."""
    text: str
    x: float
    y: float
    """Where the robot was, to the millimetre."""
    report: tuple[int, str] | None = None
    """The stall and the plate, if this was a report that counts."""

    @property
    def frame(self) -> int:
        return round(self.time * FRAME_RATE)


@dataclass
class StallScore:
    """A stall's true plate, the last guess at it, and that guess's points."""

    stall: int
    truth: str
    guess: str | None = None
    points: int = 0


class Scoresheet:
    """An episode's events so far, and what they add up to."""

    def __init__(self, max_score: int, plates: Mapping[int, str]) -> None:
        self.max_score = max_score
        self.stalls = {number: StallScore(number, plate) for number, plate in plates.items()}
        self.events: list[Event] = []
        self.penalties: list[Event] = []
        self.score = 0
        self.lap_done = False
        self.ending: EventKind | None = None
        self.started_at: int | None = None
        """The frame in which the clock started, on a track where it waits."""

    def record(self, event: Event) -> None:
        """Add an event."""
        self.events.append(event)
        self.score += event.points
        if event.report:
            stall = self.stalls[event.report[0]]
            stall.guess, stall.points = event.report[1], stall.points + event.points
        elif event.kind in PENALTIES:
            self.penalties.append(event)
        elif event.kind in ENDINGS:
            self.ending = event.kind
        elif event.kind is EventKind.LAP:
            self.lap_done = True
        elif event.kind is EventKind.STARTED:
            self.started_at = event.frame

    def clock(self, track: "Track", frame: int) -> float:
        """The seconds on the competition's clock in that frame."""
        if self.started_at is None:
            return 0.0 if track.clock_waits else frame / FRAME_RATE
        return (frame - self.started_at) / FRAME_RATE

    def scorecard(self, track: "Track", frame: int) -> Scorecard:
        """The sheet as a dashboard shows it in that frame."""
        lost = sum(event.points for event in self.penalties)
        lap = Card("Lap", "done", GOOD) if self.lap_done else Card("Lap", "not yet", DIM)
        return Scorecard(
            str(self.score),
            f"/{self.max_score}" if self.max_score else "",
            GOOD if self.score == self.max_score else BRIGHT,
            [lap] * bool(track.outer_loop)
            + [Card("Penalties", str(lost or "none"), BAD if lost else DIM)],
            [_card(stall) for stall in self._stalls_to_show()],
            [(event.time, event.points, event.text) for event in self.events[-2:]],
            [(event.x, event.y) for event in self.penalties],
            [(s.badge_place, str(s.number), _colour(self.stalls[s.number])) for s in track.stalls],
            self.clock(track, frame),
        )

    def _stalls_to_show(self) -> list[StallScore]:
        """If they do not all fit: the latest to be reported, and then those still to come."""
        if len(self.stalls) <= MOST_CARDS:
            return list(self.stalls.values())
        reported = list(dict.fromkeys(event.report[0] for event in self.events if event.report))
        numbers = reported[-MOST_CARDS:] + [n for n in self.stalls if n not in reported]
        return [self.stalls[number] for number in numbers[:MOST_CARDS]]


def _card(stall: StallScore) -> Card:
    if not stall.guess:
        return Card(f"P{stall.stall}", "----", DIM)
    fault = "too early" if stall.guess == stall.truth else f"is {stall.truth}"
    note = f"+{stall.points}" if stall.points else fault
    return Card(f"P{stall.stall}", stall.guess, _colour(stall), note)


def _colour(stall: StallScore) -> Colour:
    return GOOD if stall.points else BAD if stall.guess else BRIGHT
