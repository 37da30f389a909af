"""The Gymnasium environment that plays a task, with a camera, weather, sensors and render modes."""

import copy
import math
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from operator import add
from typing import TYPE_CHECKING, Any, Self

import gymnasium
import numpy as np
from gymnasium import spaces

from platepatrol.core.arrays import Array, Image
from platepatrol.core.clock import FRAME_RATE
from platepatrol.core.errors import InputError
from platepatrol.core.geometry import Pose
from platepatrol.core.optics import Intrinsics, checked_camera_size
from platepatrol.envs.adapter.keys import drives_by_keys
from platepatrol.envs.adapter.time_limit import (
    NO_LIMIT,
    checked_steps,
    relieve_wrapper,
    steps_asked_for,
)
from platepatrol.envs.adapter.truth import Truth
from platepatrol.envs.conditions import Conditions
from platepatrol.envs.conditions.weather import Weather
from platepatrol.envs.engine.graphics import Graphics
from platepatrol.envs.engine.model import Model, World
from platepatrol.envs.engine.physics.bullet import BulletPhysics
from platepatrol.envs.engine.render.scene import View
from platepatrol.envs.engine.seeding import EpisodeSeeds, checked_seed
from platepatrol.envs.engine.state import NEVER, State
from platepatrol.envs.engine.task import Reward, RewardSum, Task, only
from platepatrol.envs.engine.theme import Theme
from platepatrol.envs.sensors import Sensor, checked_sensors
from platepatrol.envs.sensors.rig import Rig, sensor_spaces
from platepatrol.envs.sensors.segmentation import classes_in
from platepatrol.envs.worlds.props.forest import WALL_CLEARANCE
from platepatrol.envs.worlds.robots import RobotName, load_robot
from platepatrol.envs.worlds.themes import load_theme
from platepatrol.envs.worlds.tracks import TrackName, open_source
from platepatrol.viewer.dashboard import Card, Scorecard, draw_dashboard

if TYPE_CHECKING:
    from platepatrol.viewer.window import Window

Info = dict[str, Any]

_UNBOUNDED = float(np.finfo(np.float32).max)  # Gymnasium's checker warns of infinite limits


@dataclass(frozen=True)
class SavedState:
    """A copy of everything in an environment that changes. Its contents are private."""

    settings: tuple[object, ...]
    attributes: dict[str, Any]


@dataclass(frozen=True)
class _Setup:
    """What an environment was made with."""

    source: Any
    has_traffic: bool
    camera_size: tuple[int, int]
    conditions: Conditions
    sensors: tuple[str | Sensor, ...]
    has_sensor_noise: bool
    rewards: RewardSum
    max_steps: int | None
    """None is the task's own limit."""

    def __deepcopy__(self, memo: object) -> Self:
        return self


class TaskEnv(gymnasium.Env[Any, Any]):
    """Plays any `Task`. A step lasts 1/15 s.

    The observation is the camera's RGB picture, or a dict if the task or a sensor adds to it.
    `reset(options={"start": (x, y, heading)})` stands the robot there, in metres and radians.

    Args:
        camera_size: The width and height, each from 8 to 4096. The task has a default.
        renderer: "fast", or "pybullet", the reference.
        track: "classic", "ubc-2020", "plain", a track file's path, a `Track`, or "generated" or
            "generated:9x9" for a new town at each reset. The task has a default.
        traffic: False leaves out everything that moves.
        render_mode: "rgb_array" or "human", for the camera, the whole course and the score.
        conditions: Such as "fog", "dusk:0.8" or "random".
        sensors: Names such as "depth", or `Sensor`s. Each adds its name to the observation.
        sensor_noise: False makes the sensors exact.
        task: The game. A subclass may name its own, as `task_class`.
        robot: "patrol", "ubc-2020", a robot file's path, or a `Robot`. The track has a default.
        latency: Seconds from a frame until its command acts, in place of the robot's own.
        theme: "classic", "gazebo", or a `Theme`. The track has a default.
        rewards: More terms for the reward. One that has the name of a task's term replaces it.
        max_episode_steps: The time limit in steps, in place of the task's; -1 for none.
    """

    metadata = {"render_modes": ["rgb_array", "human"], "render_fps": FRAME_RATE}  # noqa: RUF012
    task_class: type[Task] = Task
    reset_options: Collection[str] = ("start",)

    state: Truth
    """The truth about the episode, after a reset."""
    stage: Graphics
    """What draws the world. `stage.scene.names` explains the ids of `camera_view`."""

    _UNSAVED = frozenset(
        {"_setup", "_physics", "_window", "_canvas", "_draws_later", "stage", "render_mode"}
        | {"spec", "metadata", "action_space", "observation_space"}
    )

    def __init__(
        self,
        camera_size: tuple[int, int] | None = None,
        renderer: str = "fast",
        track: TrackName | World | None = None,
        traffic: bool = True,
        render_mode: str | None = None,
        conditions: str = "clear",
        sensors: Collection[str | Sensor] = (),
        sensor_noise: bool = True,
        *,
        task: Task | None = None,
        robot: RobotName | None = None,
        latency: float | None = None,
        theme: str | Theme | None = None,
        rewards: Iterable[Reward] = (),
        max_episode_steps: int | None = None,
    ) -> None:
        if render_mode not in (None, *self.metadata["render_modes"]):
            raise InputError(f"No render mode {render_mode!r}. Use 'rgb_array' or 'human'.")
        self.render_mode = render_mode
        self.task = task = copy.deepcopy(task) or self.task_class()
        """The game that it plays."""
        track = task.track if track is None else track
        steps = steps_asked_for(self) if max_episode_steps is None else max_episode_steps
        self._setup = setup = _Setup(
            track if isinstance(track, World) else open_source(track),
            traffic,
            checked_camera_size(task.camera_size if camera_size is None else camera_size),
            Conditions.parse(conditions),
            checked_sensors(sensors),
            sensor_noise,
            RewardSum(task.rewards, rewards),
            checked_steps(steps),
        )
        world = self._built(0)
        own_robot = load_robot(world.robot if robot is None else robot, latency)
        own_theme = load_theme(world.theme if theme is None else theme)
        model = Model(world, own_robot, own_theme, setup.camera_size)
        self._move_to(model, renderer)
        self._physics = BulletPhysics()
        self._window: Window | None = None
        self._canvas: Image | None = None
        self._draws_later = False
        self._ending: tuple[bool, bool] | None = None

        self.action_space = task.action_space(model.robot)
        camera = spaces.Box(0, 255, (*setup.camera_size[::-1], 3), np.uint8)
        with np.errstate(all="ignore"):  # only the shapes matter, and no episode has begun
            observed = task.observe(self.state.arrays)
        if not isinstance(observed, Mapping):
            raise InputError('`observe` must return a dict, such as {"goal": array}.')
        others: dict[str, spaces.Space[Any]] = {
            name: spaces.Box(-_UNBOUNDED, _UNBOUNDED, _row(rows, name).shape)
            for name, rows in observed.items()
        }
        others |= task.observation_spaces(self._last_frame(setup.source) / FRAME_RATE)
        self._dtypes = {name: space.dtype for name, space in others.items()}
        others |= sensor_spaces(setup.sensors, model, taken={"camera", *others})
        self.observation_space = spaces.Dict({"camera": camera} | others) if others else camera

    @property
    def model(self) -> Model:
        """What never changes in this episode: its world, its robot and its theme."""
        return self.stage.model

    @property
    def track(self) -> Any:
        """This episode's `Track`."""
        return self.model.world

    @property
    def intrinsics(self) -> Intrinsics:
        """The camera's width, height and focal length, in pixels."""
        return self.model.intrinsics

    @property
    def classes(self) -> tuple[str, ...]:
        """The names of the segmentation sensor's classes, with any of a user's own at the end."""
        return classes_in(self.model)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, Info]:
        """Begin an episode. A seed gives the same one, bit for bit, in any process."""
        super().reset(seed=None if seed is None else checked_seed(seed))
        relieve_wrapper(self._setup.max_steps)
        if unknown := set(options or {}) - set(self.reset_options):
            known = " or ".join(map(repr, self.reset_options))
            raise InputError(f"No reset option {unknown.pop()!r}. Use {known}.")
        self._seeds = EpisodeSeeds.sample(self.np_random)
        self.weather = Weather(self._setup.conditions, self._seeds.weather)
        if (world := self._new_world()) and world != self.track:
            model = Model(world, self.model.robot, self.model.theme, self._setup.camera_size)
            self._check_classes(model)
            self._move_to(model, self.stage.renderer_name)
        state = self.state.arrays
        state.reset(0, self.np_random)
        state.last_frame[0] = self._last_frame(self.track)
        self._ending = False, False
        self._terms = self._returns = [0.0] * len(self._setup.rewards.terms)
        self._begin(options or {})
        self._trail = [state.robot_state(0).pose]
        self._mount_sensors()
        return self._observe(), self._info()

    def step(self, action: Any) -> tuple[Any, float, bool, bool, Info]:
        """Hold an action for one frame. Once the episode has ended, nothing changes."""
        task, state, rewards = self.task, self.state.arrays, self._setup.rewards
        command = task.decode(action, state.model.robot)
        if self._ending is None:
            raise gymnasium.error.ResetNeeded("Call `reset` before `step`.")
        if True in self._ending:
            self._terms = [0.0] * len(rewards.terms)
        else:
            task.step(state, [command], self._physics)
            self._terms = rewards.of(state)
            self._returns = list(map(add, self._returns, self._terms))
            frame = state.frame.item()
            self._ending = (
                bool(only(task.terminated(state), "terminated")),
                frame >= state.last_frame.item(),
            )
            if True in self._ending:
                state.is_running[0] = False
            if frame == len(self._trail):
                self._trail.append(state.robot_state(0).pose)
            self._after_step()
        return self._observe(), sum(self._terms, 0.0), *self._ending, self._info()

    def render(self) -> Image | None:
        """The dashboard, if the render mode is "rgb_array"."""
        return self.picture(self.camera_image()) if self.render_mode == "rgb_array" else None

    def close(self) -> None:
        """Let go of the physics, the renderer and the window. A reset brings them back."""
        self._physics.close()
        self.stage.close()
        if self._window:
            self._window.close()
        self._window = None

    def get_keys_to_action(self) -> dict[tuple[int, ...], Any]:
        """For `gymnasium.utils.play`: W, A, S and D, or the arrows, drive."""
        drives = drives_by_keys(self.model.robot)
        return {keys: self._action_for_keys(drive) for keys, drive in drives.items()}

    def save_state(self) -> SavedState:
        """A copy of all that changes, a subclass's attributes included. It can be pickled."""
        attributes = {name: v for name, v in vars(self).items() if name not in self._UNSAVED}
        return SavedState(self._settings(), copy.deepcopy(attributes))

    def restore_state(self, saved: SavedState) -> Any:
        """Go on from a saved state, bit for bit, and return its observation."""
        if saved.settings != self._settings():
            raise InputError(
                "That state is from an environment with other settings. Make one like it."
            )
        vars(self).update(copy.deepcopy(saved.attributes))
        state = self.state.arrays
        if state.model.world == self.track:
            state.model = self.model
        else:
            self.stage.close()
            self.stage = Graphics(state.model, self.stage.renderer_name)
        return self._observe()

    def camera_image(self, canvas: Image | None = None) -> Image:
        """The camera's picture of this frame, in a new array or in `canvas`."""
        return self.weather.photograph(self._shown(), canvas)

    def camera_view(self) -> View:
        """This frame in clear weather, with exact depth, and ids that index `stage.scene.names`."""
        return self._shown().renderer.view(self.stage.camera())

    def picture(self, camera_image: Image) -> Image:
        """What `render` shows: the dashboard for this frame, round a picture from the camera."""
        return draw_dashboard(camera_image, self._scorecard(), self._trail, self._shown())

    def draw_next_frame_in(self, canvas: Image | None, *, later: bool = False) -> None:
        """Make the next observation's picture in this array, in place of a new one.

        If `later`, it is left blank, for the caller to fill with `camera_image`.
        """
        self._canvas, self._draws_later = canvas, later

    def sibling(self) -> Self:
        """A copy for the same thread, which shares with this one whatever no episode changes."""
        shared = [self._physics, self.stage, self.action_space, self.observation_space]
        return copy.deepcopy(self, {id(each): each for each in shared})

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_window": None}

    def _built(self, seed: int) -> World:
        track = self._setup.source.sample(seed)
        track = track if self._setup.has_traffic else track.without_traffic()
        if isinstance(world := self.task.build(track, np.random.default_rng([seed, 1])), World):
            return world
        raise InputError("A task's `build` must return the track, or `track.with_entities(...)`.")

    def _new_world(self) -> World | None:
        """The world for the episode that is beginning, unless it is the same for all."""
        is_fixed = isinstance(self._setup.source, World) and not self.task.builds_each_episode
        return None if is_fixed else self._built(self._seeds.town)

    def _check_classes(self, model: Model) -> None:
        """Refuse a world in which segmentation's numbers would mean something else."""
        names = [getattr(sensor, "name", sensor) for sensor in self._setup.sensors]
        if "segmentation" in names and (odd := set(classes_in(model)) ^ set(self.classes)):
            raise InputError(
                f"Segmentation needs the same labels in every episode, but only some have "
                f"{min(odd)!r}. Make `build` add at least one entity of each label."
            )

    def _move_to(self, model: Model, renderer: str) -> None:
        self.stage = Graphics(model, renderer)
        self.state = Truth(State(model, 1, self.task.arrays(model)))

    def _last_frame(self, track: Any) -> int:
        if (steps := self._setup.max_steps) is not None:
            return NEVER if steps == NO_LIMIT else steps
        seconds = self.task.seconds_on(track)
        return round(seconds * FRAME_RATE) if math.isfinite(seconds) else NEVER

    def _begin(self, options: dict[str, Any]) -> None:
        """Stand the robot at its start, and let the task set up its episode."""
        state, start = self.state.arrays, options.get("start")
        if start is None:
            start = self.task.start(state, 0, self.np_random)
        if start is not None:
            state.place_robot(0, checked_start(start, self.model))
        self.task.reset(state, 0, self.np_random)

    def _after_step(self) -> None:
        """Called after each step that the task has taken."""

    def _mount_sensors(self) -> None:
        setup = self._setup
        self._rig = Rig(setup.sensors, self._seeds.sensors if setup.has_sensor_noise else None)

    def _shown(self) -> Graphics:
        self.stage.show(self.state.arrays.frame_state(0))
        return self.stage

    def _observe(self) -> Any:
        image, is_put_off = self._canvas, self._draws_later and self.render_mode != "human"
        self._canvas, self._draws_later = None, False
        if image is None or not is_put_off:
            image = self.camera_image(image)
        if self.render_mode == "human":
            self._show(self.picture(image))
        state, others = self.state.arrays, {}
        for name, rows in self.task.observe(state).items():
            others[name] = np.array(rows, self._dtypes[name])[0, ...]
        if self._setup.sensors:
            others |= self._rig.read(state, self._shown(), self.weather)
        return {"camera": image, **others} if others else image

    def _info(self) -> Info:
        info: Info = dict(zip(self._setup.rewards.keys, self._terms, strict=True))
        info.pop("", None)
        for name, rows in self.task.info(self.state.arrays).items():
            rows = np.asarray(rows)
            info[name] = rows.item() if rows.ndim < 2 else rows[0].copy()
        return info

    def _scorecard(self) -> Scorecard:
        """The return so far, and each term's part of it."""
        returns = zip(self._setup.rewards.terms, self._returns, strict=True)
        cards = [Card(term.name[:14], f"{total:+.2f}") for term, total in returns]
        return Scorecard(f"{sum(self._returns):.1f}", cards=cards)

    def _action_for_keys(self, drive: Array) -> Any:
        """The action for some keys, given the speed and the turn that they ask for."""
        return drive

    def _settings(self) -> tuple[object, ...]:
        """What two environments must agree in, for one to go on from the other's state."""
        setup, model = self._setup, self.model
        world = getattr(setup.source, "text", ""), setup.has_traffic, model.robot, model.theme
        sensors = [getattr(sensor, "name", sensor) for sensor in setup.sensors]
        senses = setup.camera_size, setup.conditions, sensors, setup.has_sensor_noise
        game = type(self.task).__name__, setup.rewards.keys, setup.max_steps
        return type(self).__name__, *game, *world, *senses

    def _show(self, picture: Image) -> None:
        if self._window is None:
            from platepatrol.viewer.window import Window

            self._window = Window()
        self._window.show(picture)


def checked_start(start: Any, model: Model) -> Pose:
    """A start as a pose, if the robot fits there between the walls."""
    margin = WALL_CLEARANCE + model.robot.size[0] / 2
    east, north = (half - margin for half in model.terrain.half_size)
    try:
        pose = Pose(*map(float, start))
        if abs(pose.x) <= east and abs(pose.y) <= north and math.isfinite(pose.heading):
            return pose
    except (TypeError, ValueError):
        pass
    raise InputError(
        f"A start is x, y and a heading, with x within ±{east:.2f} m and y within ±{north:.2f} m."
    )


def _row(rows: Any, name: str) -> Array:
    """The one row of what a task observes for a batch of one."""
    if (rows := np.asarray(rows)).shape[:1] != (1,):
        raise InputError(f"`observe` must give {name!r} one row for each environment.")
    return rows[0, ...]  # type: ignore[no-any-return]
