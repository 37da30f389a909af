"""A prop and a mover of your own, on the classic course."""

from pathlib import Path

import gymnasium as gym
import numpy as np

from platepatrol import Command, Entity, Mesh, Route, load_track, shapes


class Barrel(Entity):
    label = "barrel"
    size = (0.05, 0.05, 0.07)
    penalty = -3

    def mesh(self) -> Mesh:
        return shapes.lathe([(0.02, 0.0), (0.025, 0.035), (0.02, 0.07)], 12, (190, 40, 30))


class Dog(Entity):
    label = "dog"
    size = (0.07, 0.025, 0.05)
    penalty = -10

    def mesh(self) -> Mesh:
        fur = (150, 100, 50)
        body = shapes.block((-0.008, 0, 0.028), (0.05, 0.02, 0.018), fur)
        head = shapes.block((0.024, 0, 0.042), (0.022, 0.016, 0.016), fur)
        legs = [shapes.block((x, 0, 0.01), (0.007, 0.018, 0.02), fur) for x in (-0.028, 0.012)]
        return shapes.joined(body, head, *legs)


walk = Route.back_and_forth((0.25, -1.05), (0.25, -1.43), speed=0.2, wait=(1, 2), walks_round=True)
track = load_track("classic").with_entities(Barrel(-0.1, -1.28), Dog(route=walk))

if __name__ == "__main__":
    Path("park.toml").write_text(track.text)
    env = gym.make("platepatrol:PlatePatrol-v0", track=track, sensors=["segmentation"])
    observation, info = env.reset(seed=0, options={"start": (-0.5, -1.24, 0.0)})
    classes = env.get_wrapper_attr("classes")
    print("In view:", [classes[index] for index in np.unique(observation["segmentation"])])
    for _ in range(20):
        observation, reward, terminated, truncated, info = env.step(Command(speed=0.3).to_action())
    print("Score after driving into the barrel:", info["score"])
