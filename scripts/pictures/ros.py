"""The picture of the example ROS package at a crosswalk, with the window that its node shows."""

from pathlib import Path

from PIL import Image

from platepatrol import Settings
from platepatrol.agents.ros.master import RosNodes
from platepatrol.contest.contestant import LocalContestant
from platepatrol.contest.episode import EnvCache, Episode
from platepatrol.contest.watching import sketched_picture

ROOT = Path(__file__).parents[2]

if __name__ == "__main__":
    nodes = RosNodes(ROOT / "examples/ros_package")
    with EnvCache(Settings(track="ubc-2020")) as envs:
        episode = Episode(envs, LocalContestant(lambda: nodes), "ros_package", 0)
        for observation in episode.frames():
            if observation["time"] >= 14:
                picture = sketched_picture(episode, observation["camera"], nodes)
                break
    Image.fromarray(picture).save(ROOT / "docs/images/ros.webp", quality=85)
