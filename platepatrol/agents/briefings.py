"""An environment's briefing. It is apart from the interface, which knows nothing of the world."""

from platepatrol.agents.interface import Briefing
from platepatrol.envs import rules
from platepatrol.envs.competition import PlatePatrolEnv
from platepatrol.envs.world.robot import CAMERA_AHEAD, CAMERA_HEIGHT
from platepatrol.envs.world.world import FRAME_RATE


def briefing_for(env: PlatePatrolEnv) -> Briefing:
    return Briefing(
        stalls=tuple(stall.number for stall in env.track.stalls),
        time_limit=rules.TIME_LIMIT,
        frame_time=1 / FRAME_RATE,
        intrinsics=env.intrinsics,
        camera_height=CAMERA_HEIGHT,
        camera_ahead=CAMERA_AHEAD,
    )
