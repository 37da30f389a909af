"""The referee: watches the world, applies the rules, and fills in the scoresheet."""

import math

import numpy as np

from platepatrol.core.clock import FRAME_RATE
from platepatrol.core.geometry import Pose, Vector, wrap_angle
from platepatrol.core.optics import Intrinsics
from platepatrol.core.plates import PANEL_HEIGHT, PANEL_WIDTH, PLATE_COLUMNS, PLATE_ROW, is_plate
from platepatrol.envs import rules
from platepatrol.envs.actions import OTHER_STALL, Report
from platepatrol.envs.lap import LapCounter
from platepatrol.envs.scoresheet import Event, EventKind, Scoresheet, StallScore
from platepatrol.envs.stop_lines import StopLineWatch
from platepatrol.envs.world.obstacles import Kind
from platepatrol.envs.world.robot import BODY_SIZE
from platepatrol.envs.world.track import Stall
from platepatrol.envs.world.world import Contact, World, WorldState

_CLEAR_FRAMES = round(rules.INCIDENT_CLEARANCE * FRAME_RATE)
_REPEAT_FRAMES = round(rules.OFF_ROAD_REPEAT * FRAME_RATE)
_REAR = -BODY_SIZE[0] / 2 + 0.02
"""Contacts behind this are on the robot's rear: the truck sinks in by up to a tick's travel."""
_CAMERA_REACH = 0.1  # from the robot's centre, with room to spare
_FARTHEST_READING = rules.READING_DISTANCE + _CAMERA_REACH
_WHEEL_POINTS = np.array(rules.WHEEL_POINTS)
_TOUCHES = {
    Kind.PEDESTRIAN: (EventKind.PEDESTRIAN, rules.PEDESTRIAN_PENALTY),
    Kind.TRUCK: (EventKind.VEHICLE, rules.VEHICLE_PENALTY),
    Kind.CAR: (EventKind.VEHICLE, rules.VEHICLE_PENALTY),
    Kind.CONE: (EventKind.CONE, rules.CONE_PENALTY),
}


class Referee:
    """Judges one episode, from its first frame."""

    def __init__(self, world: World, state: WorldState, intrinsics: Intrinsics | None) -> None:
        """Without `intrinsics` no panel is ever seen, which suits a drive that reports none."""
        track = world.track
        self.sheet = Scoresheet(track, state.plates)
        self.seen_stalls: set[int] = set()
        self._track = track
        self._state = state
        self._intrinsics = intrinsics
        self._cell = track.grid.cell_at(*state.robot.pose[:2])
        self._lap_counter = LapCounter(track.outer_loop, self._cell)
        self._stop_lines = StopLineWatch(track, state)
        self._last_offence: dict[str, int] = {}
        self._frames_off_road = 0
        self._note_panels_in_view(world)

    def hear_report(self, number: int, plate: str) -> None:
        if number not in self.sheet.stalls:
            stall = "a stall outside 1-99" if number == OTHER_STALL else f"stall {number}"
            self._log(EventKind.UNKNOWN_STALL, 0, f"Ignored {plate} for {stall}: no such stall")
        elif not is_plate(plate):
            text = f"Ignored {plate} for P{number}: not two letters and two digits"
            self._log(EventKind.MALFORMED_PLATE, 0, text)
        else:
            self._mark(self.sheet.stalls[number], plate)

    def hear_finish(self) -> None:
        self._log(EventKind.FINISHED, 0, "Finished")

    def judge_frame(self, world: World, contacts: list[Contact]) -> None:
        """Call after each step of the world, with the contacts that it returned."""
        x, y, _ = self._state.robot.pose
        self._cell = self._track.grid.cell_at(x, y)
        for contact in contacts:
            self._judge_contact(contact)
        self._judge_road()
        if self._track.lights or self._track.stop_signs:
            self._judge_stop_lines()
        self._judge_lap()
        self._note_panels_in_view(world)
        if self._state.time >= self._track.time_limit:
            self._log(EventKind.TIME_LIMIT, 0, "Out of time")

    def _mark(self, score: StallScore, plate: str) -> None:
        points = 0
        if score.stall not in self.seen_stalls:
            kind, verdict = EventKind.PLATE_UNSEEN, "its panel has not yet been seen close up"
        elif plate != score.truth:
            kind, verdict = EventKind.PLATE_WRONG, "wrong"
        else:
            kind, verdict = EventKind.PLATE_RIGHT, "right"
            points = next(s.points for s in self._track.stalls if s.number == score.stall)
        if (plate, points) != (score.guess, score.points):  # saying it again is no event
            text = f"P{score.stall} {plate}: {verdict}"
            self._log(kind, points - score.points, text, (score.stall, plate))

    def _judge_contact(self, contact: Contact) -> None:
        if not _is_rear_hit(contact) and self._begins_incident(contact.name):
            self._log(*_TOUCHES[contact.kind], f"Touched {contact.name}")

    def _judge_stop_lines(self) -> None:
        offence = self._stop_lines.update()
        if offence is EventKind.RED_LIGHT and self._begins_incident(offence):
            self._log(offence, rules.RED_LIGHT_PENALTY, "Crossed the line on red")
        elif offence is EventKind.STOP_SIGN and self._begins_incident(offence):
            self._log(offence, rules.STOP_SIGN_PENALTY, "Did not halt at a stop sign")

    def _judge_road(self) -> None:
        on_road = self._track.paving.count(self._state.robot.pose, _WHEEL_POINTS)
        if on_road >= rules.WHEEL_POINTS_NEEDED:
            return
        self._frames_off_road = 0 if self._begins_incident("road") else self._frames_off_road + 1
        if self._frames_off_road % _REPEAT_FRAMES == 0:
            text = "Still off the road" if self._frames_off_road else "Left the road"
            self._log(EventKind.OFF_ROAD, rules.OFF_ROAD_PENALTY, text)

    def _judge_lap(self) -> None:
        self._lap_counter.update(self._cell)
        if self._lap_counter.complete and not self.sheet.lap_done:
            self._log(EventKind.LAP, rules.LAP_POINTS, "Lap of the outer loop")

    def _note_panels_in_view(self, world: World) -> None:
        if lens := self._intrinsics:
            for stall in self._track.stalls_around(self._cell):
                if stall.number not in self.seen_stalls and self._is_in_view(stall, lens, world):
                    self.seen_stalls.add(stall.number)

    def _is_in_view(self, stall: Stall, lens: Intrinsics, world: World) -> bool:
        panel, robot = stall.panel, self._state.robot
        ahead, left = panel.relative(robot.pose.x, robot.pose.y)
        if ahead < -_CAMERA_REACH or ahead * ahead + left * left > _FARTHEST_READING**2:
            return False
        camera, middle = robot.camera(lens), (panel.x, panel.y, PANEL_HEIGHT / 2)
        return (
            math.dist(camera.position, middle) <= rules.READING_DISTANCE
            and panel.relative(*camera.position[:2])[0] > 0
            and camera.sees(middle)
            and not world.is_hidden(self._state, camera.position, [middle, *_characters(panel)])
        )

    def _begins_incident(self, subject: str) -> bool:
        """Note an offence, and say whether the robot had been in the clear for long enough."""
        frame = self._state.frame
        last = self._last_offence.get(subject)
        self._last_offence[subject] = frame
        return last is None or frame - last > _CLEAR_FRAMES

    def _log(self, kind: EventKind, points: int, text: str, report: Report | None = None) -> None:
        x, y, _ = self._state.robot.pose
        self.sheet.record(
            Event(self._state.time, kind, points, text, round(x, 3), round(y, 3), report)
        )


def _characters(panel: Pose) -> list[Vector]:
    """The middle of each character of a panel's plate."""
    height = PANEL_HEIGHT * (1 - PLATE_ROW)
    return [(*panel.point_at(0.0, (x - 0.5) * PANEL_WIDTH), height) for x in PLATE_COLUMNS]


def _is_rear_hit(contact: Contact) -> bool:
    """The one contact that is not the robot's fault."""
    return (
        contact.kind is Kind.TRUCK
        and contact.point[0] < _REAR
        and abs(wrap_angle(contact.heading_difference)) <= rules.REAR_HIT_ANGLE
        and not contact.robot_reversing
    )
