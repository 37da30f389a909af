"""A reward term of your own, added to those of `PlatePatrolDrive-v0`."""

import gymnasium as gym
import numpy as np
from numpy.typing import ArrayLike

from platepatrol import Reward, State


def steering_change(state: State) -> ArrayLike:
    turns = state.commands[:, :, 1]  # for each environment, the newest first
    return np.array((turns[:, 0] - turns[:, 1]) ** 2)


SMOOTHNESS = Reward("smoothness", steering_change, weight=-0.001)

if __name__ == "__main__":
    envs = gym.make_vec("platepatrol:PlatePatrolDrive-v0", 4, rewards=[SMOOTHNESS])
    envs.reset(seed=0)
    *_, infos = envs.step(envs.action_space.sample())
    print(infos["reward_smoothness"])
    envs.close()
