"""Drawing what the scripted agent saw in a frame."""

from dataclasses import dataclass, field

import numpy as np

from platepatrol.agents.scripted import course
from platepatrol.agents.scripted.locator import Locator
from platepatrol.agents.sketch import Sketch
from platepatrol.drawing import BRIGHT, Colour
from platepatrol.envs.actions import Report
from platepatrol.perception.ground import GroundCamera, Metres
from platepatrol.perception.obstacles import Sighting
from platepatrol.perception.plates import Reading

_EDGE, _MARKER, _ROUTE = (0, 210, 255), (255, 214, 10), (255, 122, 26)
_PLATE, _PEDESTRIAN, _TRUCK = (96, 240, 140), (255, 90, 200), (255, 120, 90)


@dataclass
class Findings:
    activity: str = ""
    marker: Metres | None = None
    readings: list[Reading] = field(default_factory=list)
    pedestrians: list[Sighting] = field(default_factory=list)
    truck: Sighting | None = None
    report: Report | None = None


def draw_findings(
    sketch: Sketch, findings: Findings, locator: Locator, camera: GroundCamera
) -> None:
    def ground_line(points: Metres, colour: Colour) -> None:
        ahead, left = points[points[:, 0] > camera.ahead + 0.03].T
        sketch.line(np.column_stack(camera.to_image(ahead, left)), colour)

    way = [course.ROUTE.pose_at(locator.place + ahead) for ahead in np.linspace(0.11, 0.7, 20)]
    ground_line(np.array([locator.pose.relative(x, y) for x, y, _ in way]), _ROUTE)
    for edge in locator.edges:
        ground_line(edge.points[[0, -1]], _EDGE)
    if findings.marker is not None:
        ground_line(findings.marker[[0, -1]], _MARKER)
    sightings = [(seen, "pedestrian", _PEDESTRIAN) for seen in findings.pedestrians]
    sightings += [(findings.truck, "truck", _TRUCK)] if findings.truck else []
    for seen, name, colour in sightings:
        sketch.mask(seen.mask, colour, seen.box)
        sketch.box(seen.box, colour)
        sketch.text(name, (seen.box[0], camera.intrinsics.height / 2 - 4), colour)
    for reading in findings.readings:
        if reading.corners is not None:
            sketch.line(reading.corners, _PLATE, closed=True)
            left, top = reading.corners.min(axis=0).tolist()
            sketch.text(
                f"P{reading.stall} {reading.text} {reading.confidence:.0%}", (left, top - 4), _PLATE
            )
    sketch.text(findings.activity, colour=BRIGHT)
    sketch.text(f"Marker lines: {locator.lines_counted}", colour=_MARKER)
