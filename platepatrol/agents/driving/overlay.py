"""Drawing what an agent saw in a frame."""

from dataclasses import dataclass, field

import numpy as np

from platepatrol.agents.driving.driver import Driver
from platepatrol.agents.driving.locator import Locator
from platepatrol.agents.driving.lookout import PEDESTRIAN, Sighted
from platepatrol.agents.sketch import Sketch
from platepatrol.core.arrays import Colour
from platepatrol.core.drawing import BRIGHT
from platepatrol.perception.ground import GroundCamera, Metres
from platepatrol.perception.plates import Reading
from platepatrol.perception.road import RoadView

_EDGE, _MARKER, _ROUTE = (0, 210, 255), (255, 214, 10), (255, 122, 26)
_PLATE, _PEDESTRIAN, _OTHER = (96, 240, 140), (255, 90, 200), (255, 120, 90)


@dataclass
class Findings:
    road: RoadView | None = None
    activity: str = ""
    marker: Metres | None = None
    sighted: list[Sighted] = field(default_factory=list)


def draw_findings(
    sketch: Sketch,
    findings: Findings,
    readings: list[Reading],
    locator: Locator,
    driver: Driver,
    camera: GroundCamera,
) -> None:
    def in_image(points: Metres) -> Metres:
        return np.column_stack(camera.to_image(*points[points[:, 0] > camera.ahead + 0.03].T))

    def ground_line(points: Metres, colour: Colour) -> None:
        sketch.line(in_image(points), colour)

    places = np.linspace(driver.place + 0.11, min(driver.place + 0.7, driver.lane.length), 20)
    route = [locator.pose.relative(*driver.lane.pose_at(place)[:2]) for place in places]
    ground_line(np.array(route), _ROUTE)
    if findings.road:
        sketch.dots(in_image(findings.road.edges), _EDGE)
    if findings.marker is not None:
        ground_line(findings.marker[[0, -1]], _MARKER)
    for label, box, _ in findings.sighted:
        colour, above = _PEDESTRIAN if label == PEDESTRIAN else _OTHER, camera.intrinsics.height / 2
        sketch.box(box, colour)
        sketch.text(label.replace("_", " "), (box[0], min(box[1], above) - 4), colour)
    for reading in readings:
        if reading.corners is not None:
            sketch.line(reading.corners, _PLATE, closed=True)
            left, top = reading.corners.min(axis=0).tolist()
            caption = f"P{reading.stall} {reading.text} {reading.confidence:.0%}"
            sketch.text(caption, (left, top - 4), _PLATE)
    sketch.text(findings.activity, colour=BRIGHT)
    sketch.text(f"Marker lines: {locator.lines_counted}", colour=_MARKER)
