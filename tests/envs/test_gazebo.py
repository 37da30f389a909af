"""The `gazebo` theme and the `ubc-2020` track, against the measurements of the original."""

import math
import pickle
from dataclasses import replace

import cv2
import numpy as np
import pytest

from platepatrol import Command, load_theme, load_track
from platepatrol.core.errors import InputError
from platepatrol.core.optics import Camera, Intrinsics
from platepatrol.envs.tasks.plates.task import PlatePatrolEnv
from platepatrol.envs.worlds.tracks import parse_source
from platepatrol.perception.plates.reader import PlateReader

NORTH = math.pi / 2
UBC = load_track("ubc-2020")


@pytest.fixture(scope="module")
def env():
    with PlatePatrolEnv(track="ubc-2020") as env:
        yield env


def stand(env, start, seed=0, **movers):
    """The clear view from a pose, with only the movers that are given poses."""
    env.reset(seed=seed, options={"start": start})
    poses = env.state.arrays.mover_poses[0]
    poses[:, :2] = 100
    for name, pose in movers.items():
        poses[env.track.traffic_names.index(name.replace("_", " ")), :3] = pose
    return env.camera_view()


def mask_of(env, view, name):
    return view.ids == env.stage.scene.names.index(name)


def colour_at(env, view, point):
    column, row = env.stage.camera().project(np.array(point)).astype(int)
    return view.colour[row, column].tolist()


def before(stall, distance):
    """The robot's pose in the middle of the road, with its camera that far short of a panel."""
    road = UBC.grid.middle(UBC.grid.cell_at(*stall.car[:2]), stall.travel)
    return road.advanced(road.relative(*stall.panel[:2])[0] - distance - 0.075)


@pytest.mark.parametrize(
    ("number", "car", "paper", "strip"),
    [
        (2, [0, 0, 102], 102, (88, 88, 90)),
        (3, [20, 20, 122], 122, (105, 106, 108)),
        (4, [99, 99, 201], 201, (174, 175, 178)),
        (6, [0, 0, 102], 102, (88, 88, 90)),
    ],
)
def test_a_car_and_its_proud_panel_have_the_measured_shades(env, number, car, paper, strip):
    stall = UBC.stalls[number - 1]
    view = stand(env, before(stall, 0.16))
    assert colour_at(env, view, (*stall.panel.point_at(0, 0.04), 0.04)) == car
    assert colour_at(env, view, (*stall.panel.point_at(0.005), 0.065)) == [paper] * 3
    assert colour_at(env, view, (*stall.panel.point_at(0.005), 0.0125)) == pytest.approx(
        strip, abs=1
    )
    assert view.depth[mask_of(env, view, f"panel {number}")] == pytest.approx(0.16, abs=0.0005)


def test_the_shipped_reader_reads_every_panel(env):
    reader = PlateReader()
    for stall in UBC.stalls:
        image = env.reset(seed=stall.number, options={"start": before(stall, 0.17)})[0]["camera"]
        plate = env.state.plates[stall.number]
        assert (stall.number, plate) in [(r.stall, r.text) for r in reader.read(image)]


def test_a_marker_is_as_faint_as_measured_and_vanishes_far_off(env):
    def brightest(y, distance):
        view = stand(env, (1.24, y - distance - 0.07, NORTH))
        row = int(env.stage.camera().project(np.array([1.24, y, 0]))[1])
        return max(view.colour[row - 3 : row + 4, 640].tolist(), key=lambda colour: colour[1])

    assert brightest(0.31, 0.12) == pytest.approx((119, 141, 127), abs=1)
    assert brightest(-0.31, 0.12) == pytest.approx((77, 105, 87), abs=1)
    assert all(105 <= level <= 117 for level in brightest(-0.93, 0.12))
    assert brightest(0.31, 0.5) == [84, 84, 84]


@pytest.mark.parametrize("theme", ["gazebo", "classic"])
def test_the_painted_road_is_the_referees(theme):
    """Straight down on the south-east quarter, which has every kind of corner."""
    with PlatePatrolEnv((64, 36), track="ubc-2020", theme=theme, traffic=False) as env:
        env.reset(seed=0)
        camera = Camera.looking_at(Intrinsics(700, 700, 1400), (0.7, -0.7, 3), (0.7, -0.7, 0))
        view = env.stage.renderer.view(camera)
    is_ground = mask_of(env, view, "ground")
    is_paved = (view.colour == 84).all(axis=2)
    is_line = (view.colour == 255).all(axis=2)
    # Only beside the lines can the two differ.
    is_near = cv2.dilate(is_line.view(np.uint8), np.ones((9, 9), np.uint8)) > 0
    rows, columns = np.nonzero(is_ground & is_near & (is_paved | is_line))
    depths = view.depth[rows, columns]
    places = camera.rays() @ [columns * depths, rows * depths, depths, np.ones_like(depths)]
    is_road = [UBC.is_road(x, y) for x, y in places[:2].T.tolist()]
    assert len(is_road) > 10_000
    assert is_road == is_paved[rows, columns].tolist()


def test_the_corners_are_cut_as_measured():
    classic = load_track("classic")
    junction, bend = (0.176, -1.064), (1.0585, -1.0585)
    assert [UBC.is_road(*junction), UBC.is_road(*bend)] == [False, True]
    assert [classic.is_road(*junction), classic.is_road(*bend)] == [True, False]


@pytest.mark.parametrize(
    ("heading", "mean", "deviation"),
    [(0, (49, 54, 48), 21), (NORTH, (58, 65, 57), 25), (math.pi, (95, 107, 94), 41)],
)
def test_each_wall_has_its_measured_tones(env, heading, mean, deviation):
    stand(env, (0, -1.24, 0))
    x, y = math.cos(heading), math.sin(heading)
    lens = Intrinsics(620, 100, 30)  # the whole wall, from 0.15 m
    camera = Camera.looking_at(lens, (1.4 * x, 1.4 * y, 0.25), (2 * x, 2 * y, 0.25))
    view = env.stage.renderer.view(camera)
    wall = view.colour[mask_of(env, view, "wall")]
    assert wall.mean(axis=0) == pytest.approx(mean, rel=0.07)
    assert wall.mean(axis=1).std() == pytest.approx(deviation, rel=0.15)


@pytest.mark.parametrize("renderer", ["fast", "pybullet"])
def test_the_sky_has_the_measured_shade_in_each_direction_wherever_that_is_in_view(renderer):
    measured = {(0, 30): (107, 123, 184), (45, 20): (132, 149, 206), (315, 40): (90, 105, 166)}
    with PlatePatrolEnv((160, 160), renderer, "plain", theme="gazebo") as env:
        view = stand(env, (0, 0, 0.1))
        for direction, colour in measured.items():
            azimuth, elevation = np.radians(direction)
            far = 1000 * np.array([np.cos(azimuth), np.sin(azimuth), np.tan(elevation)])
            assert colour_at(env, view, far) == pytest.approx(colour, abs=3)


def test_the_pickup_is_lit_by_the_way_that_it_faces(env):
    def door(robot, truck):
        view = stand(env, robot, truck=truck)
        return colour_at(env, view, (*truck[:2], 0.035))

    for heading in (0, math.pi):
        assert door((0, -1.05, NORTH), (0, -0.62, heading)) == pytest.approx([104] * 3, abs=8)
        assert door((0, 1.05, -NORTH), (0, 0.62, heading)) == pytest.approx([67] * 3, abs=8)
    view = stand(env, (-0.62, 0.62, 0), truck=(-0.1, 0.62, 0))
    assert colour_at(env, view, (-0.2275, 0.62, 0.044)) == pytest.approx([53] * 3, abs=3)


def test_a_pedestrian_is_as_tall_as_measured_in_grey_and_faded_jeans(env):
    view = stand(env, (1.24, 0.28, NORTH), pedestrian_1=(1.24, 0.62, 0))
    rows, columns = np.nonzero(mask_of(env, view, "pedestrian 1"))
    heights = 0.0825 - (rows - 360) * view.depth[rows, columns] / env.intrinsics.focal_length
    assert heights.max() == pytest.approx(0.094, abs=0.002)
    hsv = cv2.cvtColor(view.colour, cv2.COLOR_RGB2HSV)[rows, columns]
    jeans, shirt = hsv[abs(heights - 0.025) < 0.015], hsv[abs(heights - 0.072) < 0.004]
    assert np.median(jeans, axis=0) == pytest.approx((105, 135, 85), rel=0.12)
    assert np.median(shirt, axis=0)[1] == 0


def test_noise_keeps_grey_grey_and_repeats_with_the_seed(env):
    def noise(seed, steps=0):
        image = env.reset(seed=seed, options={"start": (0.0, -1.24, 0.0)})[0]["camera"]
        for _ in range(steps):
            image = env.step(Command().to_action())[0]["camera"]
        return (image.astype(int) - env.camera_view().colour)[560:, 500:780]

    first = noise(0)
    assert first.std() == pytest.approx(0.007 * 255, rel=0.03)
    assert abs(first.mean()) < 0.05
    assert (first == first[..., :1]).all()
    assert (first == noise(0)).all()
    for other in (noise(1), noise(0, steps=1), np.roll(first, 1, axis=0)):
        assert abs(np.corrcoef(first.ravel(), other.ravel())[0, 1]) < 0.05
    assert env.camera_image()[env.camera_view().colour == 255].min() > 240  # it does not wrap


@pytest.mark.parametrize("track", ["ubc-2020", "generated:5x5"])
def test_a_theme_changes_no_motion_and_no_score(track):
    outcomes = []
    for theme in ("classic", "gazebo"):
        with PlatePatrolEnv((64, 36), track=track, theme=theme, sensors=["segmentation"]) as env:
            env.reset(seed=2)
            env = pickle.loads(pickle.dumps(env))
            assert env.model.theme.name == theme
            steps = [env.step(Command(0.4, 0.6).to_action()) for _ in range(30)]
            outcomes.append((env.state.robot, [step[1] for step in steps], env.classes))
    assert outcomes[0] == outcomes[1]


def test_the_robot_cannot_drive_through_an_oak(env):
    env.reset(seed=0, options={"start": (1.24, 0.31, math.pi)})
    for _ in range(25):
        env.step(Command(0.2).to_action())
    assert 1.02 < env.state.robot.pose.x < 1.06


def test_an_altered_theme_loses_its_name():
    gazebo = load_theme("gazebo")
    assert load_theme(pickle.loads(pickle.dumps(gazebo))).name == "gazebo"
    assert gazebo.repainted(road=(1, 2, 3)).name == "custom"
    assert gazebo.with_walls(np.zeros((4, 4, 3), np.uint8)).name == "custom"
    assert load_theme(replace(gazebo, noise=0.0)).name == "custom"
    assert load_theme(replace(gazebo, noise=0.0, name="quiet")).name == "quiet"


@pytest.mark.parametrize(
    ("right", "wrong", "message"),
    [
        ('"elm"', '"palm"', "kinds of scenery are oak, fir, elm, red car"),
        ('"elm", x = 0.0', '"elm", x = 1.24', "The elm at 1.24, 0 is on a road"),
        ('"elm", x = 0.0', '"elm", x = 2', "outside the walls"),
        ("[[1.24, -0.31]]", "[[1.24, 0]]", "No marker line has its middle at 1.24, 0"),
        ("[[1.24, -0.31]]", "[[9, 9]]", "No marker line"),
        ("junction = 0.126", "junction = 0.5", "corner_cuts.junction"),
        ("[0.255, 0.112, 0.083]", "[255, 112, 83]", "truck_size"),
    ],
)
def test_a_mistake_in_the_track_file_is_named(tmp_path, right, wrong, message):
    (path := tmp_path / "mine.toml").write_text(UBC.text.replace(right, wrong))
    with pytest.raises(InputError, match=message):
        load_track(path)


def test_the_track_comes_back_whole_from_its_text():
    assert parse_source(UBC.text) == UBC == pickle.loads(pickle.dumps(UBC))
