"""The oracle's driving."""

from platepatrol.agents.interface import Briefing, Command, Observation, PrivilegedAgent
from platepatrol.agents.oracle.route import plan_route
from platepatrol.agents.oracle.timetable import Timetable
from platepatrol.agents.steering import turn_rate
from platepatrol.core.tiles import TILE_SIZE
from platepatrol.envs import rules
from platepatrol.envs.competition import PlatePatrolEnv

CATCH_UP = 3.0
"""m/s of extra speed for each metre behind the timetable."""


class OracleAgent(PrivilegedAgent):
    """Knows its pose, the plates and the traffic's future. It shows how fast a run can be."""

    finishes_early = True
    """As soon as it has every point, which is before it has driven up to the last car."""

    def attach(self, env: PlatePatrolEnv) -> None:
        """Call before `reset`."""
        self._env = env

    def reset(self, briefing: Briefing) -> None:
        self._frame_time = briefing.frame_time
        state = self._env.state
        route = plan_route(self._env.track, state.robot.pose)
        self._route = route.lane
        self._place = self._route.nearest(*state.robot.pose[:2], 0, 2 * TILE_SIZE)
        self._timetable = Timetable(route, self._place, state, briefing.time_limit).places()

    def act(self, observation: Observation) -> Command:
        state, referee = self._env.state, self._env.referee
        unreported = [s for s in referee.sheet.stalls.values() if not s.guess]
        report = next(
            ((s.stall, s.truth) for s in unreported if s.stall in referee.seen_stalls), None
        )
        is_done = referee.sheet.lap_done and len(unreported) == (report is not None)
        if (is_done and self.finishes_early) or state.frame + 1 >= len(self._timetable):
            return Command(report=report, finished=True)

        pose = state.robot.pose
        self._place = self._route.nearest(pose.x, pose.y, self._place - 0.3, self._place + 0.3)
        due_now, due_next = self._timetable[state.frame : state.frame + 2]
        speed = (due_next - due_now) / self._frame_time + CATCH_UP * (due_now - self._place)
        speed = min(max(speed, 0.0), rules.MAX_SPEED) if due_next > due_now else 0.0
        turn = turn_rate(self._route, self._place, pose, speed, self._frame_time)
        return Command(speed, turn, report)
