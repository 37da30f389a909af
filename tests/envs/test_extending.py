"""Extending the simulator as `docs/extending.md` shows, with its examples."""

import copy
import math
import pickle
import re
import runpy
from dataclasses import replace

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env, data_equivalence

from platepatrol import (
    Agent,
    Briefing,
    Command,
    Entity,
    Model,
    Mount,
    Reward,
    Robot,
    Route,
    Sensor,
    State,
    load_robot,
    load_theme,
    load_track,
    register,
    run_episode,
    shapes,
)
from platepatrol.core.errors import InputError
from platepatrol.datasets.collecting.running import collect
from platepatrol.envs.engine.physics.bullet import BulletPhysics
from platepatrol.envs.sensors.ranging import Lidar
from platepatrol.envs.tasks.drive.task import Drive, DriveEnv
from platepatrol.envs.tasks.plates.task import PlatePatrolEnv, Plates
from platepatrol.envs.worlds.tracks import parse_source
from tests.helpers import EXAMPLES, hold, kinds, python

DRIVE = "platepatrol:PlatePatrolDrive-v0"
FILES = sorted((EXAMPLES / "extending").glob("*.py"))
ENTITIES, REWARD, ROBOT, SENSOR, TASK = (runpy.run_path(str(path)) for path in FILES)
TRACK, BEFORE_THE_BARREL = ENTITIES["track"], {"start": (-0.5, -1.24, 0.0)}


@pytest.mark.parametrize("path", FILES, ids=lambda path: path.stem)
def test_each_example_is_short_public_and_in_the_manual(path):
    code = path.read_text()
    assert len(code.splitlines()) <= 60
    assert not re.search(r"platepatrol\.\w+ import|\._[a-z]", code)
    assert code.split("\n", 2)[2] in (EXAMPLES.parent / "docs/extending.md").read_text()


def test_a_prop_stops_the_robot_and_costs_its_penalty():
    with PlatePatrolEnv((32, 18), track=TRACK) as env:
        env.reset(seed=0, options={"start": (-0.5, -1.28, 0.0)})
        assert hold(env, 30, 0.3) == -3
        assert env.state.robot.pose.x == pytest.approx(-0.1 - 0.025 - 0.065, abs=0.003)
        assert [(e.kind, e.text) for e in env.referee.sheet.events] == [
            ("obstacle", "Touched barrel 1")
        ]


def test_a_mover_follows_its_route_is_sensed_and_walks_round_the_robot():
    with PlatePatrolEnv((32, 18), track=TRACK, sensors=["lidar"]) as env:
        env.reset(seed=0, options={"start": (0.25, -1.24, 0.0)})
        dog, path = env.track.traffic_names.index("dog 1"), []
        for _ in range(400):
            nearest = env.step(Command().to_action())[0]["lidar"].min()
            path.append((env.state.traffic.pose(dog).y, nearest))
        assert (kinds(env), env.referee.sheet.score) == (["obstacle"], -10)
        ys, ranges = np.array(path[100:]).T
        assert (ys.min(), ys.max()) == pytest.approx((-1.43, -1.05), abs=0.02)
        assert ranges.min() < 0.16 < ranges.max()
    assert "dog 1" not in TRACK.without_traffic().names


def test_a_row_of_props_is_all_solid():
    class Post(Entity):
        size = 0.01, 0.01, 0.05

    posts = [Post(x, y) for x in (0.2, 0.19) for y in (-0.04, -0.02, 0.0, 0.02, 0.04)]
    with PlatePatrolEnv((8, 8), track=load_track("plain").with_entities(*posts)) as env:
        env.reset(seed=0, options={"start": (0, 0, 0)})
        hold(env, 20, 0.3)
        assert env.state.robot.pose.x == pytest.approx(0.19 - 0.005 - 0.065, abs=0.002)
        assert kinds(env) == [], "they have no penalty"


@pytest.mark.parametrize("seed", range(20))
def test_driving_over_something_that_is_not_solid_is_a_touch(seed):
    class Target(Entity):
        label, size, is_solid, penalty = "target", (0.3, 0.04, 0.001), False, -1

    heading, beside = np.random.default_rng(seed).uniform((0, -0.3), (math.pi, 0.3))
    reach = 0.085 + 0.15 * abs(math.sin(heading)) + 0.02 * abs(math.cos(heading))
    track = load_track("plain").with_entities(Target(0.4, beside, heading))
    with PlatePatrolEnv((8, 8), track=track) as env:
        env.reset(seed=0, options={"start": (0, 0, 0)})
        assert hold(env, 45, 0.3) == -int(abs(beside) < reach)
        assert env.state.robot.pose[:2] == pytest.approx((0.89, 0), abs=0.02)


def test_a_task_can_feel_walls_and_is_told_of_a_misspelt_label():
    with PlatePatrolEnv((8, 8), track="plain") as env:
        env.reset(seed=0, options={"start": (5.8, 0, 0)})
        touches = [
            (hold(env, 1, 0.3), env.state.arrays.has_touched("wall").item()) for _ in range(9)
        ]
        assert (touches[0], touches[-1]) == ((0, False), (0, True))
        with pytest.raises(InputError, match="Did you mean 'wall'"):
            env.state.arrays.has_touched("walls")
        for array in (env.state.arrays.pose, env.state.arrays.commands):
            with pytest.raises(ValueError, match="read-only"):
                array *= 2


class Slalom(Drive):
    track, builds_each_episode = "plain", True

    def build(self, track, random):
        return track.with_entities(*(Entity(x, random.uniform(-1, 1)) for x in (1, 2)))


register("Slalom-v0", Slalom)


def test_a_task_can_place_its_entities_anew_for_each_seed():
    with gym.make("Slalom-v0") as env:
        texts = [(env.reset(seed=seed), env.unwrapped.track.text)[1] for seed in (1, 2, 1)]
        assert texts[0] == texts[2] != texts[1]
        assert env.unwrapped.referee.sheet.events == []


def test_a_lambda_reward_survives_pickling():
    with DriveEnv(rewards=[Reward("x", lambda state: state.pose[:, 0])]) as env:
        env.reset(seed=0)
        assert pickle.loads(pickle.dumps(env)).step([1, 0])[4] == env.step([1, 0])[4]


def test_both_renderers_show_them_and_segmentation_names_them():
    seen = []
    for renderer in ("fast", "pybullet"):
        with PlatePatrolEnv((320, 180), renderer, TRACK, sensors=["segmentation"]) as env:
            observation, _ = env.reset(seed=0, options=BEFORE_THE_BARREL)
            assert env.classes[-2:] == ("barrel", "dog")
            assert observation in env.observation_space
            seen.append(observation)
    for index in (17, 18):
        fast, reference = (each["segmentation"] == index for each in seen)
        assert (fast & reference).sum() > 0.8 * (fast | reference).sum() > 5
    red, green, _ = seen[0]["camera"][seen[0]["segmentation"] == 17].mean(axis=0)
    assert red > 3 * green


def test_they_get_their_classes_in_a_dataset(tmp_path):
    (tmp_path / "park.toml").write_text(TRACK.text)
    collect("scenes", 32, tmp_path / "out", seed=1, size=(320, 180), track=tmp_path / "park.toml")
    assert (tmp_path / "out/classes.txt").read_text().split()[8:] == ["barrel", "dog"]
    labels = (path.read_text().splitlines() for path in (tmp_path / "out/labels").iterdir())
    assert {"8", "9"} <= {line.split()[0] for lines in labels for line in lines}


def test_a_tracks_text_holds_its_entities_whole():
    assert parse_source(TRACK.text) == TRACK
    typed = load_track("plain").text + '[[entities]]\nlabel = "crate"\nsize = [0.1, 0.1, 0.1]\n'
    assert parse_source(typed + "places = [[1, 0, 0], [2, 0, 0.5]]").names[-2:] == (
        "crate 1",
        "crate 2",
    )


@pytest.mark.parametrize(
    ("attributes", "message"),
    [
        ({"size": (5, 5)}, "size"),
        ({"size": (50, 50, 70)}, "to 30 m"),
        ({"label": 'a"\nb'}, "label"),
        ({"penalty": 5}, "penalty"),
        ({"colour": (1.0, 0.5, 0.0)}, "0 to 255"),
        ({"colour": (300, 0, 0)}, "0 to 255"),
        ({"color": (9, 9, 9)}, "Call it `colour`"),
        ({"size": (5, 5, 8)}, "covers the start"),
        ({"mesh": lambda self: shapes.block((0, 0, 3), (5, 5, 6), (9, 9, 9))}, "in metres"),
        ({"__init__": lambda self: None}, "super"),
        ({"__init__": lambda self: Entity.__init__(self, 30, 0)}, "outside the walls"),
        ({"mesh": lambda self: None}, "must return a Mesh"),
    ],
)
def test_a_bad_entity_is_refused_with_its_reason(attributes, message):
    with pytest.raises(InputError, match=message):
        load_track("classic").with_entities(type("Bad", (Entity,), attributes)())


@pytest.mark.parametrize(
    "make",
    [
        lambda: Route.back_and_forth((0, 0), (1, 0), speed=0),
        lambda: Route.back_and_forth((0, 0), (math.nan, 0)),
        lambda: Route.back_and_forth((0, 0), (1, 0), wait=-1),
        lambda: Route.loop([(0, 0), (1, 0)]),
        lambda: Route.loop([(0, 0), (0.1, 0), (0.1, 0.1), (0, 0.1)]),
        lambda: Route.loop([(0, 0)] * 3),
    ],
)
def test_a_bad_route_is_refused(make):
    with pytest.raises(InputError, match=r"route|loop"):
        make()


def readings(sensor, noise, steps=12):
    with DriveEnv(sensors=[sensor], sensor_noise=noise) as env:
        first = env.reset(seed=0, options={"start": (0.0, -1.28, -0.4)})[0]
        seen = [first, *(env.step([0.1, 0.0])[0] for _ in range(steps))]
        assert all(each in env.observation_space for each in seen)
    return np.array([each[sensor.name] for each in seen])


def test_a_sensor_has_its_mount_its_delay_and_its_noise():
    line = SENSOR["LineSensor"]
    prompt, late = readings(line(delay=0), False), readings(line(), False)
    assert prompt[0].max() < 0.5 < prompt[:, 2].max(), "grey road, and then the white line"
    assert np.array_equal(late, prompt[[0, 0, *range(11)]])
    assert (readings(line(), True) - late).std() == pytest.approx(0.02, rel=0.3)
    farther = readings(line(delay=0, mount=replace(line.mount, ahead=0.12)), False)
    assert farther[:, 2].argmax() <= prompt[:, 2].argmax() - 2


def test_a_shipped_sensor_can_be_moved_and_renamed():
    with DriveEnv(
        sensors=["lidar", Lidar(name="rear", mount=Mount(yaw=math.pi))], sensor_noise=False
    ) as env:
        seen = env.reset(seed=0)[0]
    assert seen["rear"] == pytest.approx(np.roll(seen["lidar"], 180), abs=1e-4)


def test_a_sensor_keeps_its_own_attributes_for_one_episode_and_in_saved_states():
    class Counter(Sensor):
        name, delay, frames = "count", 0.2, 0

        def space(self, model):
            return gym.spaces.Box(0, 100, (), np.int64)

        def update(self, context):
            self.frames += 1

        def read(self, context):
            return self.frames

    with DriveEnv(sensors=Counter) as env:
        for _ in range(2):
            env.reset(seed=0)
            assert [env.step([0, 0])[0]["count"] for _ in range(5)] == [0, 0, 0, 1, 2]
        saved = env.save_state()
        env.step([0, 0])
        assert (env.restore_state(saved)["count"], env.step([0, 0])[0]["count"]) == (2, 3)


def test_an_agent_with_its_own_sensor_is_unranked():
    class Feeler(Agent):
        camera_size, sensors = (8, 8), (SENSOR["LineSensor"](),)

        def act(self, observation):
            return Command(finished=observation["line"].shape == (5,))

    result = run_episode(Feeler)
    assert (result.status, result.division, result.sensors) == ("finished", "unranked", ("line",))


@pytest.mark.parametrize(
    ("attributes", "message"),
    [
        ({"name": "camera"}, "Rename"),
        ({"delay": -1}, "delay"),
        ({"noise": (1, 2)}, "noise"),
        ({"read": lambda self, context: context.look(5, 1, 60)}, "radians"),
        ({"read": lambda self, context: None}, "must return numbers"),
        ({"mount": (0, 0, 0)}, "Mount"),
        ({"read": lambda self, context: [1, 2]}, r"shape of its space, \(5,\)"),
    ],
)
def test_a_bad_sensor_is_refused_with_its_reason(attributes, message):
    with pytest.raises(InputError, match=message):
        DriveEnv(sensors=[type("Bad", (SENSOR["LineSensor"],), attributes)()]).reset()


def test_a_robot_has_its_size_limits_and_camera():
    rover = ROBOT["ROVER"]
    with PlatePatrolEnv((64, 48), track="plain", robot=rover) as env:
        env.reset(seed=0, options={"start": (4.0, 0, 0)})
        centre = env.camera_view().depth[23:25, 31:33].mean()
        assert centre == pytest.approx(0.18 / math.sin(math.radians(20)), rel=0.01)
        assert env.intrinsics.focal_length == pytest.approx(32)
        hold(env, 15, 1.5)
        assert env.state.robot.forward_speed == pytest.approx(0.8, abs=0.01)
        hold(env, 45, 0.5)
        assert env.state.robot.pose.x == pytest.approx(6 - 0.06 - 0.09, abs=0.003)
        briefing = Briefing.of(env)
    assert (briefing.robot_size, briefing.max_speed, briefing.camera_pitch) == (
        rover.size,
        0.8,
        rover.camera.pitch,
    )
    assert "latency" not in repr(briefing)


def test_a_command_means_the_same_speed_to_any_robot():
    for robot in (Robot(max_speed=0.5), Robot(max_speed=3)):
        with PlatePatrolEnv((8, 8), track="plain", robot=robot) as env:
            env.reset(seed=0)
            for speed in (0.4, robot.max_speed):
                for ramp in np.linspace(env.state.robot.forward_speed, speed, 15)[[*range(15), -1]]:
                    action = Command(ramp).to_action(robot)
                    assert action in env.action_space
                    env.step(action)
                assert env.state.robot.forward_speed == pytest.approx(speed, abs=0.02)


def test_a_robot_file_changes_only_what_it_names(tmp_path):
    path = tmp_path / "Röver.toml"
    path.write_bytes(b"\xef\xbb\xbfmax_speed = 1\r\n[camera]\r\npitch = 0.3\r\n")
    camera = replace(Robot.camera, pitch=0.3)
    assert load_robot(path, 0.1) == Robot(name="Röver", max_speed=1, latency=0.1, camera=camera)
    for text, message in (
        ("speed = 1", "max_speed"),
        ("field_of_view = 90", "radians"),
        ("mass =", "line 1"),
    ):
        path.write_text(text + "\n")
        with pytest.raises(InputError, match=message):
            load_robot(path)


def test_a_theme_changes_the_picture_and_nothing_else():
    green = np.full((10, 30, 3), (0, 255, 0), np.uint8)
    night = load_theme().repainted(road=(20, 20, 60), horizon=(0, 0, 0), zenith=(0, 0, 0))
    ends = []
    for theme in ("classic", night.with_walls(green)):
        with PlatePatrolEnv((160, 90), theme=theme, sensors=["segmentation"]) as env:
            seen = env.reset(seed=0, options=BEFORE_THE_BARREL)[0]
            ends.append((hold(env, 40, 0.5, 0.5), env.state.robot))
    colours = [np.median(seen["camera"][seen["segmentation"] == n], axis=0) for n in (0, 2, 3)]
    assert np.array_equal(colours, [(0, 0, 0), (20, 20, 60), (0, 255, 0)])
    assert ends[0] == ends[1]


def test_a_reward_term_is_added_or_replaces_the_one_with_its_name():
    still = Reward("progress", weight=0)
    with DriveEnv(rewards=[REWARD["SMOOTHNESS"], still]) as env:
        env.reset(seed=0)
        env.step([0.3, 0.25])
        _, reward, _, _, info = env.step([0.3, -0.25])
    assert (info["reward_smoothness"], info["reward_progress"]) == (pytest.approx(-0.016), 0)
    assert reward == sum(value for name, value in info.items() if name.startswith("reward_"))
    with DriveEnv(rewards=[Reward("bad", lambda state: state.pose)]) as env:
        env.reset(seed=0)
        with pytest.raises(InputError, match="bad must give one finite number"):
            env.step([0, 0])


class Odometer(DriveEnv):
    """A subclass with arguments, attributes and an observation of its own."""

    def __init__(self, scale, **keywords):
        super().__init__(**keywords)
        self.scale, self.speeds = scale, []
        self.observation_space = gym.spaces.Box(0, 255, (84, 84), np.uint8)

    def reset(self, *, seed=None, options=None):
        self.speeds.clear()
        frame, info = super().reset(seed=seed, options=options)
        return frame[..., 0], info

    def step(self, action):
        frame, _, *rest = super().step(action)
        self.speeds.append(self.state.robot.forward_speed)
        return frame[..., 0], self.scale * sum(self.speeds), *rest


register("Odometer-v0", Odometer, scale=2.0)
GAMES = [
    ("Park-v0", {"max_episode_steps": 25}),
    ("Odometer-v0", {}),
    ("Slalom-v0", {"max_episode_steps": 25}),
    (
        DRIVE,
        {
            "rewards": [REWARD["SMOOTHNESS"]],
            "sensors": [SENSOR["LineSensor"]()],
            "robot": ROBOT["ROVER"],
            "track": TRACK,
        },
    ),
]


@pytest.mark.parametrize(("name", "keywords"), GAMES, ids=["task", "subclass", "built", "terms"])
def test_a_users_game_works_in_a_batch_and_in_saved_states(name, keywords):
    ours, theirs = (
        gym.make_vec(name, 3, jobs=2, **keywords),
        gym.make_vec(name, 3, "sync", **keywords),
    )
    outcomes = [(ours.reset(seed=5), theirs.reset(seed=5))]
    actions = np.random.default_rng(0).uniform(-0.2, 0.5, (60, 3, 2))
    outcomes += [(ours.step(action), theirs.step(action)) for action in actions]
    ours.close()
    outcomes.insert(0, (ours.reset(seed=7), theirs.reset(seed=7)))
    ours.close()
    assert all(data_equivalence(*pair, exact=True) for pair in outcomes)
    assert any(any(step[2] | step[3]) for step, _ in outcomes[2:])

    env, other = (each.unwrapped for each in theirs.envs[:2])
    env.reset(seed=1)
    env.step([0.2, 0.1])
    saved, twin = env.save_state(), copy.deepcopy(env)
    other.restore_state(saved)
    futures = [[each.step(action) for action in actions[:9, 0]] for each in (env, other, twin)]
    assert data_equivalence(futures[0], futures[1], exact=True)
    assert data_equivalence(futures[0], futures[2], exact=True)


def test_the_example_task_passes_gymnasiums_checker_and_has_its_limit():
    with gym.make("Park-v0", render_mode="rgb_array") as env:
        check_env(env.unwrapped)
        assert env.spec.max_episode_steps == 300


def test_a_scripts_own_classes_reach_a_batchs_other_process():
    code = (
        FILES[-1].read_text().split("if __name__")[0]
        + """
envs = gym.make_vec("Park-v0", 2, jobs=2, rewards=[Reward("x", lambda state: state.pose[:, 0])])
envs.reset(seed=0)
print(envs.step(np.ones((2, 2)))[4]["reward_x"].shape)
env = gym.make("Park-v0")
env.reset(seed=0)
import pickle
print(pickle.loads(pickle.dumps(env)).step([1, 0])[1] == env.step([1, 0])[1])
"""
    )
    result = python(code)
    assert (result.stdout, result.stderr) == ("(2,)\nTrue\n", "")


@pytest.mark.parametrize(
    "task", [Plates(), Drive(), TASK["Park"]()], ids=["plates", "drive", "park"]
)
def test_a_state_of_many_environments_steps_as_each_would_alone(task):
    model = Model(load_track("generated:5x5", 0), load_robot(latency=0.1), load_theme(), (32, 18))
    many, singles = (
        State(model, 6, task.arrays(model)),
        [State(model, 1, task.arrays(model)) for _ in range(6)],
    )
    for seed, single in enumerate(singles):
        for state, env in ((many, seed), (single, 0)):
            random = np.random.default_rng(seed)
            state.reset(env, random)
            state.place_robot(env, Drive().start(state, env, random))
            task.reset(state, env, random)
    physics, space, paid = BulletPhysics(), task.action_space(model.robot), 0.0
    space.seed(0)
    first_term = task.rewards[0].function or (lambda state: state["terms"])
    for _ in range(60):
        actions = [space.sample() for _ in singles]
        actions = [a | {"finished": 0} if isinstance(a, dict) else a for a in actions]
        commands = [task.decode(action, model.robot) for action in actions]
        task.step(many, commands, physics)
        for single, command in zip(singles, commands, strict=True):
            task.step(single, [command], physics)
        for hook in (task.terminated, first_term):
            assert np.array_equal(hook(many), np.concatenate([hook(single) for single in singles]))
        paid += abs(first_term(many)).sum()
    assert paid > 0
    assert np.array_equal(many.robot, np.concatenate([single.robot for single in singles]))


def test_the_plain_field_is_all_road_and_pays_for_driving_forwards():
    with gym.make(DRIVE, track="plain", sensors=["segmentation"]) as env:
        seen = env.reset(seed=0)[0]
        assert set(np.unique(seen["segmentation"])) == {0, 2, 3}, "sky, road and wall"
        total = sum(env.step([0.5, 0])[1] for _ in range(60))
        assert total == pytest.approx(env.unwrapped.state.robot.pose.x, abs=0.03) and total > 2.8
    assert (load_track("plain").terrain.half_size, load_track("plain").max_score) == ((6, 6), 0)


class Changing(Drive):
    track, builds_each_episode = "plain", True

    def build(self, track, random):
        entity = Entity(2, 2)
        entity.label = f"kind {random.integers(10**9)}"
        return track.with_entities(entity)


def test_segmentation_refuses_labels_that_change_between_episodes():
    with DriveEnv(task=Changing()) as env:
        env.reset(seed=0)
    with (
        DriveEnv(task=Changing(), sensors=["segmentation"]) as env,
        pytest.raises(InputError, match="same labels in every episode"),
    ):
        env.reset(seed=0)


def test_two_entities_cannot_share_a_name():
    with pytest.raises(InputError, match="Two entities are named 'post'"):
        TRACK.with_entities(Entity(0, 0, name="post"), Entity(1, 0, name="post"))


@pytest.mark.parametrize("steps", [0, -2, 2.5, "100"])
def test_a_time_limit_that_is_no_count_of_steps_is_refused(steps):
    with pytest.raises(InputError, match="max_episode_steps must be a whole number"):
        DriveEnv(max_episode_steps=steps)
