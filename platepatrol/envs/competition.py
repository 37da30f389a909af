"""`PlatePatrol-v0`."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from gymnasium import spaces

from platepatrol.envs import rules
from platepatrol.envs.actions import action_space, decode_action
from platepatrol.envs.base import Info
from platepatrol.envs.scoresheet import EventKind
from platepatrol.envs.town import TownEnv


class PlatePatrolEnv(TownEnv[Mapping[str, Any]]):
    """Drive round a town by camera, report the parked cars' plates, and touch nobody.

    Observation, a dict:
        camera    (height, width, 3) uint8, RGB
        time      simulated seconds, a float64 array of no dimensions
        and each of `sensors`, by its name

    Action, a dict that `Command.to_action()` makes:
        drive     two values in [-1, 1]: shares of 1.5 m/s forward and of 8 rad/s to the left
        report    the stall, or 0 for no report, then four indices into 0-9, A-Z and "?"
        finished  1 ends the episode at once, after this action's report

    A step lasts 1/15 s, and its reward is the change in the score. Finishing terminates the
    episode, and the track's time limit truncates it. `info` holds `score`, `lap_done`, and the
    counts `plates_right` and `penalties`. The arguments are those of `TownEnv`.
    """

    default_camera_size = rules.CAMERA_SIZE
    hears_reports = True

    def step(self, action: Mapping[str, Any]) -> tuple[dict[str, Any], float, bool, bool, Info]:
        speed, turn, report, finished = decode_action(action)
        sheet = self.referee.sheet
        score_before = sheet.score
        if not sheet.ending:
            if report:
                self.referee.hear_report(*report)
            if finished:
                self.referee.hear_finish()
            else:
                self._drive(speed, turn)
        terminated = sheet.ending is EventKind.FINISHED
        truncated = sheet.ending is EventKind.TIME_LIMIT
        reward = float(sheet.score - score_before)
        return self._observe(), reward, terminated, truncated, self._info()

    def _action_space(self) -> spaces.Space[Any]:
        return action_space()

    def _other_spaces(self) -> dict[str, spaces.Space[Any]]:
        return {"time": spaces.Box(0.0, self._source.time_limit, (), np.float64)}

    def _other_observations(self) -> dict[str, Any]:
        return {"time": np.array(self.state.time)}

    def _info(self) -> Info:
        sheet = self.referee.sheet
        return {
            "score": sheet.score,
            "lap_done": sheet.lap_done,
            "plates_right": sum(stall.points > 0 for stall in sheet.stalls.values()),
            "penalties": len(sheet.penalties),
        }
