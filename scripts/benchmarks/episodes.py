"""Whole episodes, and what it costs to start them and to share them out."""

import os
import sys
import tempfile
import time
from functools import partial
from itertools import product
from pathlib import Path
from statistics import median

import numpy as np

from benchmarks.timing import COMMAND, FIRST_SEED, run_command, seconds
from platepatrol.agents.ros.master import RosNodes
from platepatrol.agents.scripted import ScriptedAgent
from platepatrol.contest.contestant import LocalContestant
from platepatrol.contest.entrants.agent_files import pack
from platepatrol.contest.entrants.loading import resolve
from platepatrol.contest.episode import EnvCache, Episode, run_episode
from platepatrol.contest.isolation.protocol import StartRequest
from platepatrol.contest.isolation.remote import Host, RemoteContestant
from platepatrol.contest.settings import Limits, Settings

_SIMPLE_NODE = """
import cv2, rospy
from cv_bridge import CvBridge
from geometry_msgs.msg import Twist
from sensor_msgs.msg import Image

def steer(message):
    rows = CvBridge().imgmsg_to_cv2(message, "bgr8")[550:570]
    road = cv2.moments(cv2.inRange(rows, (75, 75, 75), (95, 95, 95)))
    move = Twist()
    move.linear.x, move.angular.z = 0.2, 0.01 * (640 - road["m10"] / max(road["m00"], 1))
    wheels.publish(move)

rospy.init_node("simple")
wheels = rospy.Publisher("/R1/cmd_vel", Twist, queue_size=1)
rospy.Subscriber("/R1/pi_camera/image_raw", Image, steer, queue_size=1)
rospy.sleep(60)
"""


def episode(count: int = 20) -> None:
    """The scripted agent, loading and resetting included."""
    with EnvCache(Settings()) as envs:
        play_here(envs, 0)
        began = time.perf_counter()
        simulated = sum(play_here(envs, FIRST_SEED + n) for n in range(count))
    print(f"Scripted episodes: {simulated / (time.perf_counter() - began):.1f} times real time")


def start() -> None:
    """From launching Python."""
    code = "import gymnasium, os; gymnasium.make('platepatrol:PlatePatrol-v0').reset(); os._exit(0)"
    with tempfile.TemporaryDirectory() as cache:
        first_frame = partial(run_command, [sys.executable, "-c", code], NUMBA_CACHE_DIR=cache)
        cold, warm = first_frame()[0], median(first_frame()[0] for _ in range(5))
    print(f"First frame: {warm:.2f} s, or {cold:.1f} s with the one-time compile")
    print(f"--help: {median(run_command([*COMMAND, '--help'])[0] for _ in range(7)):.2f} s")
    runs = [run_command([*COMMAND, "run", "--seed", str(FIRST_SEED + n)]) for n in range(7)]
    walls, peaks = zip(*runs, strict=True)
    print(f"run: {median(walls):.2f} s, at most {max(walls):.2f} s and {max(peaks):.0f} MB")
    filming = [*COMMAND, "run", "--seed", str(FIRST_SEED), "--video", "start.mp4", "--overwrite"]
    wall = median(run_command(filming)[0] for _ in range(5))
    simulated = run_episode(ScriptedAgent, FIRST_SEED).time
    print(f"run --video: {wall:.2f} s, {simulated / wall:.1f} times real time")


def isolation(count: int = 20) -> None:
    """The same episodes with the agent in this process and in one of its own, in alternation."""
    host, package = Host(), pack(resolve("scripted"), Path("agents"))

    def play_apart(envs: EnvCache, seed: int) -> None:
        folder = host.workspace.prepare(package, None)
        contestant = RemoteContestant(host, StartRequest(package.entrant, Limits(), folder))
        Episode(envs, contestant, "scripted", seed).play()
        contestant.finish()

    with EnvCache(Settings()) as envs:
        seeds = range(FIRST_SEED, FIRST_SEED + count + 1)
        times = [
            [seconds(partial(play, envs, seed)) for play in (play_here, play_apart)]
            for seed in seeds
        ]
    host.close()
    here, apart = np.mean(times[1:], axis=0)
    print(
        f"Agent in its own process: {apart:.3f} s an episode against {here:.3f} s, "
        f"{apart / here - 1:+.1%}"
    )


def ros() -> None:
    """ROS nodes on the stand-in: episodes, with the nodes' start, and then the whole command."""
    Path("node.py").write_text(_SIMPLE_NODE)
    package = Path(__file__).parents[2] / "examples/ros_package"
    targets = {"A simple node": (Path(), "node.py"), "The example package": (package, ".")}
    for (name, (root, target)), track in product(targets.items(), ("classic", "ubc-2020")):
        nodes, speeds = partial(RosNodes, root, target), []
        with EnvCache(Settings(track=track)) as envs:
            for seed in range(FIRST_SEED, FIRST_SEED + 4):
                began = time.perf_counter()
                simulated = Episode(envs, LocalContestant(nodes), name, seed).play().time
                speeds.append(simulated / (time.perf_counter() - began))
        command = [*COMMAND, "run", str(root / target), f"--track={track}", f"--seed={seed}"]
        whole = simulated / median(run_command(command)[0] for _ in range(3))
        print(f"{name} on {track}: {median(speeds[1:]):.1f} times real time, {whole:.1f} by `run`")


def cores(count: int = 60) -> None:
    """The whole command, held to one core and then given two."""
    allowed, times = sorted(os.sched_getaffinity(0)), []
    for jobs in (1, 2):
        os.sched_setaffinity(0, allowed[:jobs])
        with tempfile.TemporaryDirectory() as folder:
            seeds = f"--seeds={FIRST_SEED}:{FIRST_SEED + count}"
            times.append(
                run_command([*COMMAND, "evaluate", "scripted", seeds, f"--out={folder}"])[0]
            )
    os.sched_setaffinity(0, allowed)
    print(
        f"Evaluating {count} episodes: {times[0]:.1f} s on one core, {times[1]:.1f} s on two, "
        f"{times[0] / times[1]:.2f} times"
    )


def play_here(envs: EnvCache, seed: int) -> float:
    return Episode(envs, LocalContestant(ScriptedAgent), "scripted", seed).play().time
