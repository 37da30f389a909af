"""An environment's briefing. It is apart from the interface, which knows nothing of the world."""

from platepatrol.agents.interface import Briefing
from platepatrol.core.clock import FRAME_RATE
from platepatrol.envs.competition import PlatePatrolEnv
from platepatrol.envs.world.robot import CAMERA_AHEAD, CAMERA_HEIGHT


def briefing_for(env: PlatePatrolEnv) -> Briefing:
    return Briefing(
        stalls=tuple(stall.number for stall in env.track.stalls),
        time_limit=env.track.time_limit,
        frame_time=1 / FRAME_RATE,
        intrinsics=env.intrinsics,
        camera_height=CAMERA_HEIGHT,
        camera_ahead=CAMERA_AHEAD,
    )
