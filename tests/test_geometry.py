import math

import numpy as np
import pytest

from platepatrol.core.geometry import Pose, RoundedPath, wrap_angle


def test_relative_undoes_point_at():
    for x, y, heading, ahead, left in np.random.default_rng(0).uniform(-5, 5, (200, 5)):
        pose = Pose(x, y, heading)
        assert pose.relative(*pose.point_at(ahead, left)) == pytest.approx((ahead, left))


def test_a_quarter_circle_ends_where_it_should():
    assert Pose(0, 0, 0).advanced(math.pi, math.pi / 2) == pytest.approx((2, 2, math.pi / 2))


def test_a_rounded_path_is_smooth_and_finds_its_own_points():
    path = RoundedPath([(0, 0), (2, 0), (2, 2), (4, 2), (5, 2)], 0.5)
    assert path.length == pytest.approx(7 - 2 * (1 - math.pi / 4))
    assert path.pose_at(path.length) == pytest.approx((5, 2, 0))
    for place in np.linspace(0, path.length - 0.01, 300):
        here, there = path.pose_at(place), path.pose_at(place + 0.01)
        assert math.dist(here[:2], there[:2]) == pytest.approx(0.01, rel=1e-3)
        assert abs(wrap_angle(there.heading - here.heading)) < 0.0201
        assert path.nearest(*here.point_at(0, 0.1)) == pytest.approx(place, abs=1e-6)
