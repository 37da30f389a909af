"""What the shipped agents believe of traffic when the detector errs."""

import math
from types import SimpleNamespace

import pytest

from platepatrol.agents.driving.driver import NO_LIMIT
from platepatrol.agents.driving.traffic import PedestrianTracker
from platepatrol.agents.scripted import TruckBelief
from platepatrol.core.geometry import Pose

KERB = (0.0, 0.2)


@pytest.mark.parametrize(
    ("frames", "may_go"),
    [
        ([[(0.0, 0.0)], [(0.0, 0.1)], [KERB]], True),
        ([[KERB], [(0.0, 0.1)], [KERB]], False),
        ([[(-0.1, 0.05), KERB], [(-0.1, 0.05), KERB], [KERB]], False),
    ],
    ids=["crossed", "one stray box", "a second box"],
)
def test_only_a_real_crossing_frees_a_crosswalk(frames, may_go):
    tracker = PedestrianTracker(Pose(0.0, 0.0, 0.0), half_view=0.9)
    driver = SimpleNamespace(
        place=-0.35,
        speed=0.0,
        motion=SimpleNamespace(top_speed=1.0),
        seconds_to=lambda place, speed: (place + 0.35) / speed,
        can_stop_by=lambda place: True,
        speed_to_reach=lambda place: 0.0,
    )
    for frame, pedestrians in enumerate(frames):
        tracker.update((-0.3, 0.0), pedestrians, frame / 15)
    assert (tracker.speed_limit(driver, 0.0, 2 / 15) == NO_LIMIT) == may_go


def test_a_truck_that_is_missed_just_ahead_is_still_there():
    belief, viewpoint = TruckBelief(half_view=0.9), Pose(-0.62, -0.3, math.pi / 2)
    belief.update(viewpoint, (-0.62, 0.0), is_clear=False)
    for _ in range(3):
        belief.update(viewpoint, None, is_clear=False)
    assert belief.nearest_after(-0.62, -0.3) == pytest.approx(0.35, abs=0.1)
