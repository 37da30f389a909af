"""A sensor of your own: a row of five light cells under the robot's nose."""

import math

import gymnasium as gym
from numpy.typing import ArrayLike

from platepatrol import Model, Mount, Sensor, SensorContext


class LineSensor(Sensor):
    name = "line"
    mount = Mount(ahead=0.08, height=0.04, pitch=math.pi / 2)
    noise = 0.02
    delay = 0.13

    def space(self, model: Model) -> gym.spaces.Box:
        return gym.spaces.Box(0.0, 1.0, (5,))

    def read(self, context: SensorContext) -> ArrayLike:
        view = context.look(width=5, height=1, field_of_view=math.radians(90))
        return [pixel.mean() / 255 for pixel in view.colour[0]]


if __name__ == "__main__":
    env = gym.make("platepatrol:PlatePatrolDrive-v0", sensors=[LineSensor(), "imu"])
    observation, info = env.reset(seed=0, options={"start": (0.0, -1.33, 0.0)})
    print("From left to right, with the white line on the right:", observation["line"].round(2))
