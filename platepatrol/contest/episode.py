"""Playing one episode with one agent, for its result and its replay."""

import math
import zlib
from collections.abc import Callable, Iterator
from itertools import pairwise, starmap
from typing import Self

from platepatrol.agents import Agent, Briefing, Observation, PrivilegedAgent
from platepatrol.contest.contestant import AgentError, Contestant, LocalContestant, blamed_on_agent
from platepatrol.contest.replay import Replay
from platepatrol.contest.result import FORMAT_VERSION, MOST_IGNORED_REPORTS, Result, Status
from platepatrol.contest.settings import Settings
from platepatrol.core.errors import InputError
from platepatrol.envs.engine.state import FrameState
from platepatrol.envs.tasks import rules
from platepatrol.envs.tasks.plates.task import PlatePatrolEnv
from platepatrol.envs.tasks.scoresheet import IGNORED_REPORTS, EventKind
from platepatrol.envs.worlds.robots import robot_text
from platepatrol.envs.worlds.themes import shipped_name
from platepatrol.support.repeatability import one_thread


class EnvCache:
    """Keeps an environment ready, so that a series of episodes builds its town only once."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self._env: PlatePatrolEnv | None = None
        self._equipment = rules.Equipment()

    def env_for(self, equipment: rules.Equipment) -> PlatePatrolEnv:
        """The environment with that camera and those sensors. It is made anew if they differ."""
        if self._env is None or equipment != self._equipment:
            self.close()
            settings, self._equipment = self.settings, equipment
            self._env = PlatePatrolEnv(
                equipment.camera_size,
                settings.renderer,
                settings.track,
                settings.traffic,
                conditions=settings.conditions,
                sensors=equipment.sensors,
                robot=settings.robot,
                latency=settings.latency,
                theme=settings.theme and shipped_name(settings.theme),
            )
        return self._env

    def close(self) -> None:
        if self._env:
            self._env.close()
        self._env = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class Episode:
    """One agent's run on one seed. Making it loads the agent and resets the environment."""

    def __init__(
        self, envs: EnvCache, contestant: Contestant, name: str, seed: int, *, ranked: bool = True
    ) -> None:
        self._contestant, self._name, self._seed = contestant, name, seed
        self._settings = envs.settings
        self._ranked = ranked and not envs.settings.is_practice
        self.failure: AgentError | None = None
        self.has_started = False
        """Whether the agent has loaded, and come through its `reset`."""
        self.equipment = rules.Equipment()
        try:
            self.equipment = contestant.load()
        except AgentError as failure:
            self.failure = failure
        self.env = envs.env_for(self.equipment)
        self.observation, _ = self.env.reset(seed=seed, options={"start": self._settings.start})
        self._frames: list[FrameState] = [self.env.state.arrays.frame_state(0)]
        if isinstance(agent := getattr(contestant, "agent", None), PrivilegedAgent):
            self._ranked = False
            try:
                with blamed_on_agent():
                    agent.attach(self.env)
            except AgentError as failure:
                self.failure = failure

    def frames(self, *, pristine: bool = False) -> Iterator[Observation]:
        """Play, and yield each observation after the agent has acted but before the world moves.

        With `pristine` the agent gets a copy, so that it cannot draw on the frame that is yielded.
        """
        if self.failure:
            return
        try:
            # The seed comes from the frame that the agent is about to see, so it reveals nothing.
            self._contestant.reset(Briefing.of(self.env), zlib.crc32(self.observation["camera"]))
            self.has_started = True
            while not self.env.referee.sheet.ending:
                seen = self.observation
                command = self._contestant.act(
                    {name: array.copy() for name, array in seen.items()} if pristine else seen
                )
                yield seen
                self.env.draw_next_frame_in(None if pristine else self._contestant.canvas)
                self.observation, *_ = self.env.step(command.to_action(self.env.model.robot))
                if self.env.state.frame == len(self._frames):
                    self._frames.append(self.env.state.arrays.frame_state(0))
        except AgentError as failure:
            self.failure = failure
        finally:
            self._contestant.close()

    def play(self) -> Result:
        """Play to the end, and return the result."""
        for _ in self.frames():
            pass
        return self.result()

    def result(self) -> Result:
        """The result so far. An agent that failed keeps only its negative points."""
        sheet = self.env.referee.sheet
        status = Status.FINISHED if sheet.ending is EventKind.FINISHED else Status.TIME_LIMIT
        score, time = sheet.score, sheet.clock(self.env.track, self.env.state.frame)
        places = (frame.robot.pose[:2] for frame in self._frames)
        if self.failure:
            status, score, time = self.failure.status, min(score, 0), self.env.track.time_limit
        ignored = [event for event in sheet.events if event.kind in IGNORED_REPORTS]
        return Result(
            agent=self._name,
            seed=self._seed,
            score=score,
            max_score=sheet.max_score,
            time=time,
            distance=round(math.fsum(starmap(math.dist, pairwise(places))), 3),
            status=status,
            penalties=sheet.penalties,
            lap_done=sheet.lap_done,
            stalls=list(sheet.stalls.values()),
            ignored_reports=ignored[:MOST_IGNORED_REPORTS],
            error=self.failure.message if self.failure else None,
            division=self.equipment.division if self._ranked else rules.UNRANKED,
            track=self.env.track.name,
            track_text=self.env.track.text,
            conditions=str(self.env.weather.conditions),
            sensors=tuple(getattr(each, "name", each) for each in self.equipment.sensors),
            robot=robot_text(self.env.model.robot),
            latency=self.env.model.robot.latency,
            renderer=self._settings.renderer,
            theme=self.env.model.theme.name,
            rules_version=rules.VERSION,
            format_version=FORMAT_VERSION,
        )

    def replay(self) -> Replay:
        """The replay of the frames played so far."""
        env, size = self.env, self.equipment.camera_size
        return Replay(self.result(), env.track, size, env.referee.sheet.events, self._frames)


def run_episode(
    make_agent: Callable[[], Agent], seed: int = 0, settings: Settings | None = None
) -> Result:
    """Play one episode in this process. `make_agent` is the agent's class, or another factory."""
    if isinstance(make_agent, Agent):
        name = type(make_agent).__name__
        raise InputError(f"Give the class itself, {name}, so that the episode gets a new agent.")
    with EnvCache(settings or Settings()) as envs, one_thread():
        name = getattr(make_agent, "__name__", "agent")
        return Episode(envs, LocalContestant(make_agent), name, seed).play()
