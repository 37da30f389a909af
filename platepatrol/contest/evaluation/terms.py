"""What an evaluation is run with. Results are comparable only on the same terms."""

from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Self

from platepatrol.contest.evaluation.record import Record
from platepatrol.contest.evaluation.suites import SUITES, Suite
from platepatrol.contest.settings import LIMIT_OPTIONS, Limits, Settings
from platepatrol.core.errors import InputError
from platepatrol.envs import rules
from platepatrol.envs.conditions import CLEAR, Conditions
from platepatrol.envs.engine.render.renderers import check_renderer
from platepatrol.envs.seeding import EpisodeSeeds
from platepatrol.envs.tracks import TownGenerator, open_source, parse_source

_source_of_text, _source_named = lru_cache(8)(parse_source), lru_cache(8)(open_source)


@dataclass(frozen=True)
class Terms:
    rules_version: int
    renderer: str
    track: str
    """The track file's contents, or the name of a generator or a suite."""
    conditions: str
    limits: Limits

    @classmethod
    def of(cls, settings: Settings, limits: Limits, suite: Suite | None) -> Self:
        if settings.is_practice:
            raise InputError(
                "An evaluation ranks agents, so it has the track's own start and its traffic."
            )
        check_renderer(settings.renderer)
        track, conditions = open_source(settings.track), str(Conditions.parse(settings.conditions))
        if suite and (track.name, conditions) != (Settings.track, Settings.conditions):
            raise InputError("A suite has its own tracks and conditions. Leave those out.")
        return cls(rules.VERSION, settings.renderer, str(suite or track.text), conditions, limits)

    @property
    def course(self) -> str:
        """What is driven, as in "the classic track"."""
        if self._suite_episodes:
            return self.track
        weather = f", in {self.conditions}" if self.conditions != CLEAR else ""
        return f"the {_source_of_text(self.track).name} track{weather}"

    def settings_for(self, seed: int) -> Settings:
        if not self._suite_episodes:
            source = _source_of_text(self.track)
            return Settings(renderer=self.renderer, track=source, conditions=self.conditions)
        name, conditions = self._suite_episodes[seed]
        return Settings(renderer=self.renderer, track=_source_named(name), conditions=conditions)

    def difference_from(self, earlier: "Terms") -> str | None:
        """What keeps an evaluation on the earlier terms from going on with these."""
        if earlier.track != self.track:
            return "another track or suite"
        for name in ("renderer", "conditions"):
            if getattr(earlier, name) != getattr(self, name):
                return f"other settings (--{name} {getattr(earlier, name)})"
        return self._higher_limit(earlier.limits)

    def difference_in(self, record: Record) -> str | None:
        """What shows that a result was not played on these terms."""
        if record.rules_version != self.rules_version:
            return f"version {record.rules_version} of the rules"
        if record.seed < 0 or (self._suite_episodes and record.seed not in self._suite_episodes):
            return "another track or suite"
        settings = self.settings_for(record.seed)
        source = open_source(settings.track)
        is_generated = isinstance(source, TownGenerator)
        if source.text != (record.track if is_generated else record.track_text):
            return "another track or suite"
        weather = Conditions.parse(settings.conditions).drawn(EpisodeSeeds.of(record.seed).weather)
        for name, value in (("renderer", self.renderer), ("conditions", str(weather))):
            if getattr(record, name) != value:
                return f"other settings (--{name} {getattr(record, name)})"
        return self._higher_limit(record.limits)

    def _higher_limit(self, limits: Limits) -> str | None:
        """A limit can be raised, but nothing tells which episodes a lower one would have ended."""
        for name, option in LIMIT_OPTIONS.items():
            if getattr(limits, name) > getattr(self.limits, name):
                return f"other settings ({option} {getattr(limits, name):g})"
        return None

    @cached_property
    def _suite_episodes(self) -> dict[int, tuple[str, str]]:
        suites = (suite for suite in map(Suite, SUITES) if str(suite) == self.track)
        return next((suite.episodes for suite in suites), {})
