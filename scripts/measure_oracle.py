"""Have the oracle prove that towns of every size can be scored in full.

python scripts/measure_oracle.py
"""

import numpy as np

from platepatrol.agents.oracle import OracleAgent
from platepatrol.contest.episode import run_episode
from platepatrol.contest.result import Result
from platepatrol.contest.settings import Settings
from platepatrol.envs.worlds.tracks.generator import SIDES
from platepatrol.support.parallel import Workers, parallel_map

SEEDS = range(6_000_000, 6_000_200)


class Unwatched(OracleAgent):
    camera_size = (32, 18)  # the competition's shape, which decides what counts as seen


def drive(seed: int) -> Result:
    columns, rows = np.random.default_rng(seed).choice(SIDES, 2)
    return run_episode(Unwatched, seed, Settings(track=f"generated:{columns}x{rows}"))


if __name__ == "__main__":
    results = list(parallel_map(drive, ((seed,) for seed in SEEDS), Workers()))
    for result in results:
        if not result.is_perfect:
            print(f"{result.track}, seed {result.seed}: {result.score} of {result.max_score}")
    print(f"Full marks in {sum(result.is_perfect for result in results)} of {len(results)} towns")
