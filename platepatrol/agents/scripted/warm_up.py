"""Loading what the shipped agents need, so that processes forked afterwards need not each do so."""

import numpy as np

from platepatrol.agents.driving.locator import Locator
from platepatrol.agents.scripted import course
from platepatrol.core.optics import Intrinsics
from platepatrol.perception.ground import GroundCamera
from platepatrol.perception.road import RoadFinder


def warm_up() -> None:
    """Any camera will do: it is numba's first call of each kernel that is slow."""
    camera = GroundCamera(Intrinsics(128, 128, 60.0), height=0.08, ahead=0.07)
    locator = Locator(course.known_town(), camera, course.START)
    locator.travel(0.0, 0.0, 0.0)
    locator.see_edges(RoadFinder(camera).look(np.zeros((128, 128, 3), np.uint8)).edges)
