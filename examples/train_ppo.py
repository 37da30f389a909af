"""Teach a policy to follow the road with PPO, then try it from starts that it has never had.

    python examples/train_ppo.py --minutes 30

It saves `ppo_policy.zip` beside `ppo_agent.py`, which enters it in the competition.
"""

import argparse
import time
from pathlib import Path

import gymnasium as gym
import numpy as np
import torch
from matplotlib.figure import Figure
from stable_baselines3 import PPO
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor
from stable_baselines3.common.vec_env import VecNormalize
from torch import nn

from platepatrol.support.files import MARK

ENVIRONMENT = "platepatrol:PlatePatrolDrive-v0"
UNSEEN_SEEDS = range(1_000_000, 1_000_100)
GOAL = 9.0  # metres


class GroundNetwork(BaseFeaturesExtractor):
    """Looks only below the horizon. On a CPU it learns several times sooner than the default."""

    def __init__(self, observation_space: gym.spaces.Box) -> None:
        super().__init__(observation_space, features_dim=128)
        self.layers = nn.Sequential(
            nn.Conv2d(3, 16, (3, 4), stride=(3, 4)),
            nn.ReLU(),
            nn.Conv2d(16, 32, 3, stride=2),
            nn.ReLU(),
            nn.Flatten(),
            nn.Linear(32 * 6 * 10, self.features_dim),
            nn.ReLU(),
        )

    def forward(self, images: torch.Tensor) -> torch.Tensor:
        return self.layers(images[:, :, 42:] - 0.4)


class Stopwatch(BaseCallback):
    """Ends the training on time, lowers the learning rate on the way, and keeps the curve."""

    def __init__(self, minutes: float) -> None:
        super().__init__()
        self._minutes = minutes
        self._began = time.monotonic()
        self.curve: list[tuple[float, float]] = []

    @property
    def elapsed(self) -> float:
        return (time.monotonic() - self._began) / 60

    def _on_rollout_start(self) -> None:
        rate = 5e-4 * max(1 - self.elapsed / self._minutes, 0)
        self.model.lr_schedule = lambda _: rate
        if episodes := self.model.ep_info_buffer:
            metres = float(np.mean([episode["distance"] for episode in episodes]))
            self.curve.append((self.elapsed, metres))
            print(
                f"\r{self.elapsed:4.1f} min, {self.num_timesteps:,} steps, "
                f"{metres:4.1f} m an episode",
                end="",
            )

    def _on_step(self) -> bool:
        return self.elapsed < self._minutes


def train(minutes: float) -> tuple[PPO, list[tuple[float, float]]]:
    environments = make_vec_env(
        ENVIRONMENT,
        8,
        seed=0,
        env_kwargs={"traffic": False},
        monitor_kwargs={"info_keywords": ("distance",)},
    )
    policy = {"features_extractor_class": GroundNetwork, "log_std_init": -1.2}
    model = PPO(
        "CnnPolicy",
        VecNormalize(environments, norm_obs=False, gamma=0.97),
        n_steps=256,
        batch_size=256,
        n_epochs=4,
        gamma=0.97,
        policy_kwargs=policy,
        seed=0,
    )
    stopwatch = Stopwatch(minutes)
    model.learn(10**9, stopwatch)
    return model, stopwatch.curve


def metres_covered(model: PPO, seeds: range) -> list[float]:
    distances = []
    with gym.make(ENVIRONMENT, traffic=False) as env:
        for seed in seeds:
            image, info = env.reset(seed=seed)
            terminated = truncated = False
            while not (terminated or truncated):
                image, _, terminated, truncated, info = env.step(
                    model.predict(image, deterministic=True)[0]
                )
            distances.append(info["distance"])
    return distances


def plot(curve: list[tuple[float, float]], path: Path) -> None:
    figure = Figure(figsize=(7, 3.2), layout="constrained")
    axes = figure.subplots()
    axes.plot([minute for minute, _ in curve], [metres for _, metres in curve])
    axes.axhline(GOAL, color="grey", linestyle=":")
    axes.set(
        xlabel="minutes of training", ylabel="metres of road", title="Mean of the last 100 episodes"
    )
    axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(path, dpi=100, metadata={"Comment": MARK})


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--minutes", type=float, default=30)
    parser.add_argument("--out", type=Path, default=Path(__file__).with_name("ppo_policy.zip"))
    arguments = parser.parse_args()
    policy, curve_plot = arguments.out, arguments.out.with_suffix(".png")
    for path in (policy, curve_plot):
        if path.exists():
            parser.error(f"{path} already exists. Move it, or choose another --out.")

    torch.set_num_threads(1)  # the network is too small to share out
    model, curve = train(arguments.minutes)
    model.save(policy)
    plot(curve, curve_plot)
    distances = metres_covered(model, UNSEEN_SEEDS)
    print(f"\nSaved {policy} and {curve_plot}.")
    print(
        f"{sum(d >= GOAL for d in distances)} of {len(distances)} unseen starts "
        f"covered {GOAL:g} m;",
        end=" ",
    )
    print(f"the median was {np.median(distances):.1f} m.")


if __name__ == "__main__":
    main()
