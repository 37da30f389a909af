"""Score the drivable space and the road's edges against ground truth, in unseen towns.

python scripts/measure_road.py
"""

import numpy as np

from platepatrol.agents.driving.localisation import TownMap
from platepatrol.agents.oracle import OracleAgent
from platepatrol.contest.contestant import LocalContestant
from platepatrol.contest.episode import EnvCache, Episode
from platepatrol.contest.settings import Settings
from platepatrol.envs.conditions import CLEAR, NAMES
from platepatrol.envs.sensors.segmentation import CLASSES, classes_seen
from platepatrol.envs.worlds.robots import PATROL
from platepatrol.perception.ground import GroundCamera
from platepatrol.perception.road import RoadFinder

SEEDS = range(3_000_000, 3_000_003)
FRAMES_APART = 5


def measure(conditions: str) -> str:
    shared = either = 0
    misses = []
    for seed in SEEDS:
        with EnvCache(Settings(track="generated:5x5", conditions=conditions)) as envs:
            episode = Episode(envs, LocalContestant(OracleAgent), "oracle", seed)
            env, truth = episode.env, TownMap()
            for cell, tile in env.track.tiles.items():
                truth.set_tile(cell, tile)
            finder = RoadFinder(
                GroundCamera(env.intrinsics, PATROL.camera.height, PATROL.camera.ahead)
            )
            for observation in episode.frames():
                road = finder.look(observation["camera"])
                if env.state.frame % FRAMES_APART:
                    continue
                in_range = np.s_[road.image_rows[-1] :]
                found = road.drivable(env.intrinsics.width, env.intrinsics.height)[in_range]
                is_road = classes_seen(env.stage, env.stage.camera())[in_range] == CLASSES.index(
                    "road"
                )
                shared, either = shared + (found & is_road).sum(), either + (found | is_road).sum()
                places = np.column_stack(env.state.robot.pose.point_at(*road.edges.T))
                misses.append(truth.edge_distances(places - env.track.grid.centre((0, 0))))
    errors = 1000 * abs(np.concatenate(misses))
    return f"{shared / either:.3f} | {np.median(errors):.1f} mm | {(errors < 20).mean():.0%}"


if __name__ == "__main__":
    print("| Condition | IoU of drivable space | Median error of an edge point | Within 2 cm |")
    print("|---|---|---|---|")
    for name in (CLEAR, *sorted(NAMES)):
        print(f"| `{name}` | {measure(name)} |", flush=True)
