"""The oracle's driving."""

import math

from platepatrol.agents.interface import Briefing, Command, Observation, PrivilegedAgent
from platepatrol.agents.lanes import turn_rate
from platepatrol.agents.oracle.route import plan_route
from platepatrol.agents.oracle.timetable import Timetable, safe_accelerations
from platepatrol.core.clock import TICKS
from platepatrol.core.tiles import TILE_SIZE
from platepatrol.envs.engine.robot import Robot
from platepatrol.envs.tasks.plates.task import PlatePatrolEnv

CATCH_UP = 3.0
"""m/s of extra speed for each metre behind the timetable."""
SPEED_MARGIN = 1.3
"""To catch up, the speed may change by so many times as much in a frame as the timetable's does."""
SKID_GAIN = 0.5
"""The weight of each frame in the running mean of the turn rate that four wheels lose."""
LOST_BEHIND, LOST_BESIDE = 0.6, 0.2
"""The robot is lost if it is ever so many metres behind its timetable, or beside its lane."""


class OracleAgent(PrivilegedAgent):
    """Knows its pose, the plates and the traffic's future. It shows how fast a run can be."""

    finishes_early = True
    """Whether it stops as soon as it has every point, before it has driven up to the last car."""
    was_lost = False
    """Whether it has failed to keep to its plan or found none, as when its lane is blocked."""

    env: PlatePatrolEnv

    def reset(self, briefing: Briefing) -> None:
        self._frame_time, state = briefing.frame_time, self.env.state
        self._shortfall, robot = 0.0, self.env.model.robot
        self._turn_gain = robot.drive.wheel_spacing / robot.drive.tread
        self._pivot = _pivot(robot)
        self._speed_change = SPEED_MARGIN * safe_accelerations(robot)[0] * self._frame_time
        self._timetable: list[float] = []
        if self.env.track.outer_loop:
            route = plan_route(self.env.track, state.robot.pose)
            self._route = route.lane
            self._place = self._route.nearest(*state.robot.pose[:2], 0, 2 * TILE_SIZE)
            self._timetable = Timetable(route, self._place, state.arrays).places()
            self.was_lost = self._timetable[-1] < route.lane.length - TILE_SIZE

    def act(self, observation: Observation) -> Command:
        env, robot, sheet = self.env, self.env.model.robot, self.env.referee.sheet
        unreported, seen = [s for s in sheet.stalls.values() if not s.guess], env.seen_stalls
        report = next(((s.stall, s.truth) for s in unreported if s.stall in seen), None)
        is_done = sheet.lap_done and len(unreported) == (report is not None)
        # It steers from where, and when, the commands that are still on their way will leave it.
        frames, ticks = divmod(robot.latency_ticks, TICKS)
        pose, frame = env.state.robot.pose, env.state.frame + frames
        if (is_done and self.finishes_early) or frame + 1 >= len(self._timetable):
            return Command(report=report, finished=True)
        sent = env.state.arrays.commands[0].tolist()
        if robot.drive.wheelbase:
            lost = self._turn_gain * sent[frames][1] - env.state.robot.angular_velocity[2]
            self._shortfall += SKID_GAIN * (lost - self._shortfall)
        pivot = pose.advanced(self._pivot, 0.0) if self._pivot else pose
        for n in reversed(range(frames + bool(ticks))):
            seconds = self._frame_time * (ticks / TICKS if n == frames else 1)
            speed, turn = sent[n][0], self._turn_gain * sent[n][1] - self._shortfall
            pivot = pivot.advanced(speed * seconds, turn * seconds)

        self._place = self._route.nearest(pivot.x, pivot.y, self._place - 0.3, self._place + 0.3)
        due_now, due_next = self._timetable[frame : frame + 2]
        behind = due_now - (self._place - self._pivot)
        beside = math.dist(pivot[:2], self._route.pose_at(self._place)[:2])
        self.was_lost |= behind > LOST_BEHIND or beside > LOST_BESIDE
        speed = (due_next - due_now) / self._frame_time + CATCH_UP * behind
        speed = min(max(speed, 0.0), robot.max_speed) if due_next > due_now else 0.0
        speed = min(max(speed, sent[0][0] - self._speed_change), sent[0][0] + self._speed_change)
        turn = turn_rate(self._route, self._place, pivot, speed, self._frame_time)
        if robot.drive.wheelbase:
            turn = (turn + self._shortfall) / self._turn_gain
        return Command(speed, turn, report)


def _pivot(robot: Robot) -> float:
    """Metres ahead of its centre of the point that never slides sideways: its heavier axle."""
    return math.copysign(robot.drive.wheelbase / 2, robot.mass_ahead) if robot.mass_ahead else 0.0
