"""An evaluation's results, and the terms that they must share to be comparable."""

import re
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Annotated, Self

from msgspec import Meta, Struct

from platepatrol.contest.evaluation.seeds import SUITES, Suite
from platepatrol.contest.result import FORMAT_VERSION, Result, robot_in_words
from platepatrol.contest.settings import LIMIT_OPTIONS, Limits, Settings
from platepatrol.core.errors import InputError
from platepatrol.envs.conditions import CLEAR, Conditions
from platepatrol.envs.engine.render import check_renderer
from platepatrol.envs.engine.seeding import EpisodeSeeds
from platepatrol.envs.tasks import rules
from platepatrol.envs.tasks.rules import DIVISIONS
from platepatrol.envs.worlds.robots import PATROL, load_robot, parse_robot, robot_text
from platepatrol.envs.worlds.themes import shipped_name
from platepatrol.envs.worlds.tracks import Track, open_source, parse_source
from platepatrol.envs.worlds.tracks.generator import TownGenerator

_source_of_text, _source_named = lru_cache(8)(parse_source), lru_cache(8)(open_source)


class Record(Result, frozen=True, kw_only=True):
    """An episode's result with the facts of how it was run: one line of `results.jsonl`."""

    fingerprint: str
    limits: Limits
    frames: Annotated[int, Meta(ge=1)]
    thinking_ms: float
    """The mean milliseconds in `act`. Of all the fields, only this varies from run to run."""
    replay: str
    log: str | None
    """The log's path in the evaluation's folder, as `replay` is; None if nothing was printed."""
    started: bool = True
    """Whether the agent loaded, and came through its `reset`."""
    limit_hit: str | None = None
    """The field of `Limits` that ended the episode."""

    def __post_init__(self) -> None:
        if self.format_version > FORMAT_VERSION:
            raise ValueError("it is from a newer Plate Patrol")
        if self.division not in DIVISIONS:
            raise ValueError(f"there is no division {self.division!r}")

    def was_cut_short(self, limits: Limits) -> bool:
        """Whether the episode ended at a limit that is higher in `limits`."""
        name = self.limit_hit
        return name is not None and getattr(limits, name, 0) > getattr(self.limits, name, 0)

    @property
    def failed_to_load(self) -> bool:
        """Whether the agent or a library failed to import, so that another try may go better."""
        lacks_library = re.search(r"(?m)^(ModuleNotFound|Import)Error", self.error or "")
        return not self.started or bool(lacks_library)


class Outcome(Struct, frozen=True):
    """All that comes back from a worker for one episode."""

    record: Record
    replay: bytes
    log: str


class MachineFailure(Struct, frozen=True):
    """What comes back in place of an `Outcome` if the machine spoiled every try."""

    agent: str
    reason: str


@dataclass(frozen=True)
class Terms:
    """The rules, course, robot and limits of an evaluation, which all its results must share."""

    rules_version: int
    renderer: str
    track: str
    """The track file's contents, or the name of a generator or a suite."""
    conditions: str
    limits: Limits
    robot: str = PATROL.name
    """A shipped robot's name, or any other as JSON, so that a worker needs no file."""
    latency: float = 0.0
    theme: str = Track.theme

    def __post_init__(self) -> None:
        parse_robot(self.robot, self.latency)  # so that a damaged file is refused as it is read
        shipped_name(self.theme)

    @classmethod
    def of(cls, settings: Settings, limits: Limits, suite: Suite | None) -> Self:
        if settings.is_practice:
            raise InputError(
                "An evaluation ranks agents, so it has the track's own start and its traffic."
            )
        check_renderer(settings.renderer)
        track, conditions = open_source(settings.track), str(Conditions.parse(settings.conditions))
        robot = load_robot(settings.robot or track.robot, settings.latency)
        classic = open_source(Settings.track)
        theme = shipped_name(settings.theme or track.theme)
        usual = classic.text, CLEAR, PATROL, classic.theme
        if suite and (track.text, conditions, robot, theme) != usual:
            raise InputError(
                "A suite has its own tracks, conditions, robot, latency and theme. Leave those out."
            )
        course = settings.renderer, str(suite or track.text), conditions
        return cls(rules.VERSION, *course, limits, robot_text(robot), robot.latency, theme)

    @property
    def course(self) -> str:
        """The course in words, as in "the classic track"."""
        if self._suite_episodes:
            return self.track
        weather = f", in {self.conditions}" if self.conditions != CLEAR else ""
        robot = robot_in_words(self.robot, self.latency)
        driven = f", driving the robot {robot}" if robot else ""
        track = _source_of_text(self.track)
        look = f" in the {self.theme} theme" if self.theme != track.theme else ""
        return f"the {track.name} track{look}{weather}{driven}"

    def settings_for(self, seed: int) -> Settings:
        name, conditions = self._suite_episodes.get(seed, (None, self.conditions))
        track = _source_named(name) if name else _source_of_text(self.track)
        robot = parse_robot(self.robot, self.latency)
        return Settings(
            renderer=self.renderer,
            track=track,
            conditions=conditions,
            robot=robot,
            theme=self.theme,
        )

    def difference_from(self, earlier: "Terms") -> str | None:
        """Why an evaluation on earlier terms cannot resume on these, or None if it can."""
        if earlier.track != self.track:
            return "another track or suite"
        return self._other_setting(earlier, self.conditions)

    def difference_in(self, record: Record) -> str | None:
        """What shows that a result was not played on these terms, or None if it was."""
        if record.rules_version != self.rules_version:
            return f"version {record.rules_version} of the rules"
        if record.seed < 0 or (self._suite_episodes and record.seed not in self._suite_episodes):
            return "another track or suite"
        settings = self.settings_for(record.seed)
        source = open_source(settings.track)
        is_generated = isinstance(source, TownGenerator)
        if source.text != (record.track if is_generated else record.track_text):
            return "another track or suite"
        weather = Conditions.parse(settings.conditions).sampled(
            EpisodeSeeds.of(record.seed).weather
        )
        return self._other_setting(record, str(weather))

    def _other_setting(self, other: "Terms | Record", conditions: str) -> str | None:
        """The first setting in which `other` differs from these terms in those conditions."""
        if other.robot != self.robot:
            return "another robot (--robot)"
        wanted = {
            "renderer": self.renderer,
            "conditions": conditions,
            "latency": self.latency,
            "theme": self.theme,
        }
        for name, value in wanted.items():
            if getattr(other, name) != value:
                return f"other settings (--{name} {getattr(other, name)})"
        # A limit can be raised, but nothing tells which episodes a lower one would have ended.
        for name, option in LIMIT_OPTIONS.items():
            if getattr(other.limits, name) > getattr(self.limits, name):
                return f"other settings ({option} {getattr(other.limits, name):g})"
        return None

    @cached_property
    def _suite_episodes(self) -> dict[int, tuple[str, str]]:
        suites = (suite for suite in map(Suite, SUITES) if str(suite) == self.track)
        return next((suite.episodes for suite in suites), {})
