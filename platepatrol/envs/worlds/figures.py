"""The four objects of the meadow. Each call makes a new one, in a pose of its own.

They stand on z = 0 and face +x, unlit, at the town's scale: the camera is 0.0825 high.
"""

import math
from functools import cache

import numpy as np

from platepatrol.core.arrays import Colour
from platepatrol.core.geometry import Vector, rotation_matrix, yaw_and_pitch
from platepatrol.envs.engine.render.scene import Mesh
from platepatrol.envs.engine.shapes import block, joined, lathe
from platepatrol.envs.worlds.catalogue import CLASSIC
from platepatrol.envs.worlds.props import pedestrian
from platepatrol.envs.worlds.props.forest import LEAVES

CUBE_GREEN = (30, 190, 60)
BARK = CLASSIC.colours["bark"]

_ARMOUR = ((222, 226, 232), (236, 176, 52), (214, 86, 66), (110, 160, 226))
_JOINT, _VISOR = (52, 56, 66), (70, 226, 240)
_SHIRTS = (*pedestrian.SHIRTS, (150, 96, 214), (244, 244, 240), (240, 120, 50))

Random = np.random.Generator


def steve(random: Random) -> Mesh:
    """A squat, broad robot, with its joints showing."""
    armour = _ARMOUR[random.integers(len(_ARMOUR))]
    hip, shoulder = 0.032, 0.058
    pieces = [
        block((0, 0, hip + 0.003), (0.016, 0.026, 0.008), _JOINT),
        block((0, 0, 0.05), (0.026, 0.036, 0.022), armour),
        block((0.0125, 0, 0.05), (0.003, 0.02, 0.011), _JOINT),
        block((-0.017, 0, 0.051), (0.01, 0.026, 0.017), _JOINT),
        block((0, 0, 0.069), (0.018, 0.02, 0.012), armour),
        block((0.008, 0, 0.07), (0.004, 0.016, 0.005), _VISOR),
        block((0, 0, 0.062), (0.008, 0.008, 0.004), _JOINT),
        block((-0.004, 0.006, 0.079), (0.0015, 0.0015, 0.009), _JOINT),
    ]
    stride = random.uniform(-0.55, 0.55)
    for side in (1, -1):
        thigh, knee = _limb((0, 0.012 * side, hip), 0.015, 0.007, side * stride - 0.35, _JOINT)
        shin, ankle = _limb(knee, 0.015, 0.011, side * stride + 0.35, armour)
        foot = block((ankle[0] + 0.003, ankle[1], ankle[2] - 0.002), (0.022, 0.014, 0.005), _JOINT)
        swing = random.uniform(-0.9, 0.5)
        upper, elbow = _limb((0, 0.026 * side, shoulder), 0.016, 0.006, swing, _JOINT)
        lower, wrist = _limb(elbow, 0.015, 0.01, swing - random.uniform(0.2, 1.4), armour)
        pad = block((0, 0.025 * side, shoulder), (0.015, 0.012, 0.01), armour)
        hand = block(wrist, (0.007, 0.007, 0.007), _JOINT)
        pieces += [thigh, shin, foot, upper, lower, pad, hand]
    return _on_the_ground(joined(*pieces))


def sydney(random: Random) -> Mesh:
    """One of the town's pedestrians, taller and in mid-stride."""
    stride = random.uniform(-0.7, 0.7)
    limbs = pedestrian.lit_person(_SHIRTS[random.integers(len(_SHIRTS))], CLASSIC)
    posed = joined(
        *(_turned(limb.mesh, 0, stride * limb.swing, (0, 0, limb.joint_height)) for limb in limbs)
    )
    build = random.uniform(1.05, 1.3)
    return _on_the_ground(Mesh(posed.corners * (build, build, 1.75), posed.colours))


def tree(random: Random) -> Mesh:
    """A trunk that forks into branches, each with a tuft of leaves."""
    height, girth = random.uniform(0.11, 0.15), random.uniform(0.8, 1.25)
    pieces = [Mesh(_trunk().corners * (girth, girth, height), _trunk().colours)]
    count = int(random.integers(4, 7))
    for branch in range(count):
        yaw, tilt = (branch + random.random()) * math.tau / count, random.uniform(0.25, 1.0)
        length, root = random.uniform(0.05, 0.09), (0.0, 0.0, height * random.uniform(0.75, 0.98))
        tuft = _tuft(int(random.integers(len(LEAVES))))
        tuft = Mesh(tuft.corners * random.uniform(0.02, 0.034) + (0, 0, length), tuft.colours)
        bough = block((0, 0, length / 2), (0.007, 0.007, length), BARK)
        pieces.append(_turned(bough + tuft, yaw, tilt, root))
    return joined(*pieces)


def cube(random: Random) -> Mesh:
    side = random.uniform(0.05, 0.066)
    return block((0, 0, side / 2), (side, side, side), CUBE_GREEN)


@cache
def _trunk() -> Mesh:
    foot, stem = [(0.024, 0.0), (0.016, 0.16)], [(0.016, 0.16), (0.011, 1.0)]
    return lathe(foot, 7, BARK) + lathe(stem, 7, BARK)


@cache
def _tuft(shade: int) -> Mesh:
    return lathe([(0.0, -0.8), (0.9, -0.35), (0.9, 0.35), (0.0, 0.8)], 6, LEAVES[shade])


def _limb(
    joint: Vector, length: float, thickness: float, swing: float, colour: Colour
) -> tuple[Mesh, Vector]:
    """It hangs from a joint, swung backwards by `swing`. Also returns its far end."""
    hanging = block((0, 0, -length / 2), (thickness, thickness, length), colour)
    x, y, z = joint
    end = x - length * math.sin(swing), y, z - length * math.cos(swing)
    return _turned(hanging, 0, swing, joint), end


def _turned(mesh: Mesh, yaw: float, pitch: float, origin: Vector) -> Mesh:
    return Mesh(mesh.corners @ rotation_matrix(yaw_and_pitch(yaw, pitch)).T + origin, mesh.colours)


def _on_the_ground(mesh: Mesh) -> Mesh:
    return Mesh(mesh.corners - (0, 0, mesh.corners[..., 2].min()), mesh.colours)
