"""The parked car and the truck. Each mesh stands on z = 0 and points along +x."""

import math
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from platepatrol.core.arrays import Colour
from platepatrol.core.geometry import Pose
from platepatrol.core.plates import PLATE_SLOTS
from platepatrol.envs.engine.entity import Entity
from platepatrol.envs.engine.render.scene import Mesh, Part
from platepatrol.envs.engine.shapes import (
    BLACK,
    GLASS,
    HEADLAMP,
    RUBBER,
    STEEL,
    TAIL_LAMP,
    box,
    face,
    joined,
    placed,
    prism,
    stretched,
    wheel,
    with_mirror_image,
)
from platepatrol.envs.engine.theme import Theme
from platepatrol.envs.worlds.props.panel import panel_parts

CAR_SIZE = (0.2, 0.1, 0.08)
TRUCK_CREAM = (248, 236, 196)
TRUCK_SPEEDS = (0.3, 0.9)
TRUCK_CORNER_RADIUS = 0.2


class ParkedCar(Entity):
    """A tall estate car, with a panel on its flat back that shows its stall and its plate."""

    label, offence = "car", "vehicle"
    size = CAR_SIZE
    penalty = -5
    alphabets: Sequence[str] = PLATE_SLOTS

    def __init__(self, pose: Pose, stall: int) -> None:
        super().__init__(*pose, name=f"car {stall}")
        self.stall = stall

    def parts(self, theme: Theme) -> list[Part]:
        paint, trim = _paint_and_trim(theme.colours["cars"])
        car = theme.glossy(placed(paint, self.pose)) + theme.lit(placed(trim, self.pose))
        return [Part(car), *panel_parts(panel_of(self.pose), self.stall, self.alphabets, theme)]


class RedCar(Entity):
    """A car with no panel, which a track leaves on the grass."""

    label, offence = "car", "vehicle"
    size = 0.242, 0.104, 0.069
    penalty = -5

    def __init__(self, x: float, y: float, heading: float) -> None:
        super().__init__(x, y, heading, name="red car")

    def mesh(self) -> Mesh:
        return stretched(joined(*_paint_and_trim((170, 40, 40))), np.divide(self.size, CAR_SIZE))


class Truck(Entity):
    """A pale box lorry, which waits for as long as it is touching the robot."""

    label, offence = "truck", "vehicle"
    size = 0.18, 0.07, 0.07
    penalty = -5

    def mesh(self) -> Mesh:
        return _truck(TRUCK_CREAM)

    def parts(self, theme: Theme) -> list[Part]:
        truck = stretched(_truck(theme.colours["trucks"]), np.divide(self.size, Truck.size))
        return [Part(theme.lit(truck))]


def panel_of(car: Pose) -> Pose:
    """The middle of a parked car's panel, and the way that it faces."""
    return Pose(*car.point_at(-CAR_SIZE[0] / 2), car.heading + math.pi)


@lru_cache(16)
def _paint_and_trim(colour: Colour) -> tuple[Mesh, Mesh]:
    half, outside = 0.05, 0.0503
    body = [
        (-0.1, 0.012),
        (0.097, 0.012),
        (0.1, 0.018),
        (0.1, 0.036),
        (0.092, 0.043),
        (0.048, 0.048),
        (-0.1, 0.048),
    ]
    cabin = [(-0.1, 0.048), (0.048, 0.048), (0.02, 0.078), (0.008, 0.08), (-0.1, 0.08)]
    paint = joined(
        prism(body, (-half, half), colour),
        prism(cabin, (-half, half), colour),
        box((-0.1, -0.094), (-half, half), (0.0, 0.012), colour),
    )

    def side_window(back: float, front_low: float, front_high: float) -> Mesh:
        outline = [(back, 0.074), (front_high, 0.074), (front_low, 0.052), (back, 0.052)]
        return face([(x, outside, z) for x, z in outline], GLASS)

    one_side = joined(
        side_window(-0.086, -0.054, -0.054),
        side_window(-0.048, -0.012, -0.012),
        side_window(-0.006, 0.036, 0.016),
        wheel(-0.058, (0.036, 0.0506), 0.018, RUBBER, STEEL),
        wheel(0.062, (0.036, 0.0506), 0.018, RUBBER, STEEL),
        box((0.096, 0.1004), (0.028, 0.044), (0.026, 0.034), HEADLAMP),
        box((-0.094, -0.087), (0.04, outside), (0.034, 0.044), TAIL_LAMP),
    )
    windscreen = [
        (0.0456, -0.042, 0.0512),
        (0.0456, 0.042, 0.0512),
        (0.0232, 0.042, 0.0752),
        (0.0232, -0.042, 0.0752),
    ]
    grille = box((0.096, 0.1004), (-0.022, 0.022), (0.022, 0.033), RUBBER)
    return paint, joined(with_mirror_image(one_side), face(windscreen, GLASS), grille)


@lru_cache(16)
def _truck(colour: Colour) -> Mesh:
    half, outside = 0.032, 0.0324
    cab = [(0.04, 0.012), (0.09, 0.012), (0.09, 0.036), (0.078, 0.06), (0.04, 0.06)]
    window = [(0.05, 0.055), (0.075, 0.055), (0.083, 0.038), (0.05, 0.038)]
    windscreen = [
        (0.0894, -0.027, 0.038),
        (0.0894, 0.027, 0.038),
        (0.0804, 0.027, 0.056),
        (0.0804, -0.027, 0.056),
    ]
    one_side = joined(
        face([(x, outside, z) for x, z in window], GLASS),
        *(wheel(x, (0.02, 0.0344), 0.0135, BLACK, STEEL) for x in (-0.066, -0.036, 0.064)),
        box((0.088, 0.0904), (0.018, 0.029), (0.02, 0.027), HEADLAMP),
        box((-0.0904, -0.088), (0.02, 0.031), (0.015, 0.021), TAIL_LAMP),
        box((-0.08, 0.026), (0.03, 0.0344), (0.04, 0.046), TAIL_LAMP),
    )
    return joined(
        prism(cab, (-half, half), colour),
        box((-0.09, 0.036), (-0.034, 0.034), (0.022, 0.07), colour),
        box((-0.089, 0.04), (-0.03, 0.03), (0.012, 0.022), BLACK),
        box((-0.0904, -0.089), (-0.0006, 0.0006), (0.025, 0.067), STEEL),
        box((0.088, 0.0904), (-0.014, 0.014), (0.018, 0.031), RUBBER),
        face(windscreen, GLASS),
        with_mirror_image(one_side),
    )
