"""A task of your own: drive to a goal on the empty field, and stop there."""

import gymnasium as gym
import numpy as np
from numpy.typing import ArrayLike, NDArray

from platepatrol import Model, Reward, State, Task, register


def distance(state: State) -> NDArray[np.float64]:
    return np.asarray(np.linalg.norm(state["goal"] - state.pose[:, :2], axis=1))


def is_parked(state: State) -> ArrayLike:
    return (distance(state) < 0.1) & (abs(state.speed) < 0.05)


class Park(Task):
    track = "plain"
    time_limit = 20.0
    rewards = (Reward("distance", distance, weight=-0.01), Reward("parked", is_parked, weight=10))

    def arrays(self, model: Model) -> dict[str, ArrayLike]:
        return {"goal": np.zeros(2)}

    def reset(self, state: State, env: int, random: np.random.Generator) -> None:
        state["goal"][env] = random.uniform(-2, 2, size=2)

    def observe(self, state: State) -> dict[str, ArrayLike]:
        east, north = (state["goal"] - state.pose[:, :2]).T
        bearing = np.arctan2(north, east) - state.pose[:, 2]
        return {"goal": distance(state)[:, None] * np.stack([np.cos(bearing), np.sin(bearing)], 1)}

    def terminated(self, state: State) -> ArrayLike:
        return is_parked(state)


register("Park-v0", Park)

if __name__ == "__main__":
    env = gym.make("Park-v0")
    observation, info = env.reset(seed=0)
    terminated = truncated = False
    while not (terminated or truncated):
        ahead, left = observation["goal"]
        action = np.array([0.5 * ahead, 0.3 * np.arctan2(left, ahead)])
        observation, reward, terminated, truncated, info = env.step(action)
    print("Parked" if terminated else "Out of time", info)
