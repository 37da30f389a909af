"""Seeing traffic, signs and cones."""

from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from platepatrol.agents.driving.locator import Locator
from platepatrol.core.arrays import Image
from platepatrol.core.geometry import Point, Pose
from platepatrol.perception.ground import GroundCamera
from platepatrol.perception.obstacles import ObstacleFinder

if TYPE_CHECKING:
    from platepatrol.perception.detection.cnn import CnnDetector
    from platepatrol.perception.detection.interface import Detection

PEDESTRIAN, TRUCK = "pedestrian", "truck"

_FARTHEST = 3.0


class Sighted(NamedTuple):
    label: str
    box: tuple[float, float, float, float]
    place: Point
    """Of the ground below its middle, for things that stand there. Its bearing is the surer."""


class Lookout:
    def __init__(self, camera: GroundCamera, locator: Locator) -> None:
        self._camera, self._locator = camera, locator
        self._finder = ObstacleFinder(camera)

    def pedestrians_by_colour(self, image: Image, crosswalk: Pose) -> list[Sighted]:
        """Colours are quicker than the network, and see farther, but only in clear weather."""
        corners = [crosswalk.point_at(a, b) for a in (-0.08, 0.08) for b in (-0.32, 0.32)]
        ahead, left = np.transpose([self._locator.pose.relative(*corner) for corner in corners])
        x, y = self._camera.to_image(np.maximum(ahead, self._camera.ahead + 0.02), left)
        region = max(int(x.min()), 0), 0, max(int(x.max()), 0), int(y.max()) + 8
        found = self._finder.find_pedestrians(image, region)
        return [self._sighted(PEDESTRIAN, seen.box, seen.ahead) for seen in found]

    def truck_by_colour(self, image: Image) -> list[Sighted]:
        """For a town with only one."""
        seen = self._finder.find_truck(image)
        return [self._sighted(TRUCK, seen.box, seen.ahead)] if seen else []

    def detect(self, image: Image) -> "list[Detection]":
        """Everything but the cars that the network knows, in any weather."""
        return [d for d in self._detector.detect(image) if d.label != "car"]

    def placed(self, detections: "list[Detection]") -> list[Sighted]:
        farthest_row = float(self._camera.to_image(_FARTHEST, 0)[1])
        feet = [self._camera.to_ground(0, max(d.box[3], farthest_row))[0] for d in detections]
        return [
            self._sighted(d.label, d.box, float(ahead))
            for d, ahead in zip(detections, feet, strict=True)
        ]

    def _sighted(self, label: str, box: tuple[float, float, float, float], ahead: float) -> Sighted:
        camera, lens = self._camera, self._camera.intrinsics
        left = (ahead - camera.ahead) * (lens.width - box[0] - box[2]) / (2 * lens.focal_length)
        return Sighted(label, box, self._locator.to_world(ahead, left))

    @cached_property
    def _detector(self) -> "CnnDetector":
        from platepatrol.perception.detection.cnn import CnnDetector

        return CnnDetector()
