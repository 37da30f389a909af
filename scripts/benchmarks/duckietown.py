"""Steps Duckietown, which needs a Python of its own, as it cannot share our numpy.

    pip install duckietown-gym-daffy "pyglet<2" "numpy<1.24" "scipy<1.10" "gym<0.26"

Given a width and a height, it takes as many steps as each line of its input says, and answers.
"""

import logging
import sys
from contextlib import redirect_stdout
from importlib import import_module


def main() -> None:
    logging.disable()
    width, height = map(int, sys.argv[1:])
    with redirect_stdout(sys.stderr):
        env = import_module("gym_duckietown.envs").DuckietownEnv(
            map_name="loop_pedestrians", camera_width=width, camera_height=height, seed=0
        )
        env.reset()
    actions = [env.action_space.sample() for _ in range(10_000)]
    for line in sys.stdin:
        with redirect_stdout(sys.stderr):
            for _ in range(int(line)):
                if env.step(actions.pop())[2]:
                    env.reset()
        print(flush=True)


if __name__ == "__main__":
    main()
