"""An episode's timed events, and the score that they add up to."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum

from platepatrol.core.clock import FRAME_RATE
from platepatrol.envs.world.track import Track


class EventKind(StrEnum):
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
    FINISHED = "finished"
    TIME_LIMIT = "time_limit"


PENALTIES = frozenset(
    {
        EventKind.PEDESTRIAN,
        EventKind.VEHICLE,
        EventKind.OFF_ROAD,
        EventKind.RED_LIGHT,
        EventKind.STOP_SIGN,
        EventKind.CONE,
    }
)
IGNORED_REPORTS = frozenset({EventKind.MALFORMED_PLATE, EventKind.UNKNOWN_STALL})
ENDINGS = frozenset({EventKind.FINISHED, EventKind.TIME_LIMIT})


@dataclass(frozen=True)
class Event:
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
    stall: int
    truth: str
    guess: str | None = None
    points: int = 0


class Scoresheet:
    def __init__(self, track: Track, plates: Mapping[int, str]) -> None:
        self.max_score = track.max_score
        self.stalls = {number: StallScore(number, plate) for number, plate in plates.items()}
        self.events: list[Event] = []
        self.penalties: list[Event] = []
        self.score = 0
        self.lap_done = False
        self.ending: EventKind | None = None

    def record(self, event: Event) -> None:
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
