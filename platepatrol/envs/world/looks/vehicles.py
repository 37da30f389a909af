"""The parked car, the truck and the robot. Each stands on z = 0 and points along +x."""

from functools import cache

from platepatrol.core.geometry import Pose
from platepatrol.envs.engine.render.scene import Mesh
from platepatrol.envs.world.looks.shapes import (
    box,
    face,
    glossy,
    joined,
    loft,
    placed,
    prism,
    sunlit,
    wheel,
    with_mirror_image,
)
from platepatrol.envs.world.robot import CENTRE_HEIGHT, WHEEL_RADIUS, WHEEL_SPACING

CAR_BLUE = (0, 0, 255)
TRUCK_CREAM = (248, 236, 196)
ROBOT_ORANGE = (255, 122, 26)
GLASS = (104, 150, 158)
BLACK = (14, 14, 14)
RUBBER = (58, 58, 60)
STEEL = (190, 194, 198)
HEADLAMP = (255, 255, 250)
TAIL_LAMP = (214, 36, 30)


def parked_car(pose: Pose) -> Mesh:
    """A tall estate car, shaded where it stands. Its back is flat and blue round the panel."""
    paint, trim = _car_parts()
    return glossy(placed(paint, pose)) + sunlit(placed(trim, pose))


@cache
def _car_parts() -> tuple[Mesh, Mesh]:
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
        prism(body, (-half, half), CAR_BLUE),
        prism(cabin, (-half, half), CAR_BLUE),
        box((-0.1, -0.094), (-half, half), (0.0, 0.012), CAR_BLUE),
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


@cache
def truck() -> Mesh:
    """A pale box lorry."""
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
    return sunlit(
        joined(
            prism(cab, (-half, half), TRUCK_CREAM),
            box((-0.09, 0.036), (-0.034, 0.034), (0.022, 0.07), TRUCK_CREAM),
            box((-0.089, 0.04), (-0.03, 0.03), (0.012, 0.022), BLACK),
            box((-0.0904, -0.089), (-0.0006, 0.0006), (0.025, 0.067), STEEL),
            box((0.088, 0.0904), (-0.014, 0.014), (0.018, 0.031), RUBBER),
            face(windscreen, GLASS),
            with_mirror_image(one_side),
        )
    )


@cache
def robot() -> Mesh:
    """Its origin is its centre of mass, as in the physics. All of it is behind the camera."""

    def deck(length: float, width: float, z: float) -> list[tuple[float, float, float]]:
        cut = 0.014
        corner = [(length, width - cut), (length - cut, width)]
        side = [*corner, *[(-x, y) for x, y in corner[::-1]]]
        return [(x, y, z) for x, y in [*side, *[(-x, -y) for x, y in side]]]

    hull = [
        deck(0.06, 0.055, 0.01),
        deck(0.065, 0.06, 0.018),
        deck(0.065, 0.06, 0.046),
        deck(0.054, 0.05, 0.06),
    ]
    tread = (WHEEL_SPACING / 2 - 0.01, WHEEL_SPACING / 2 + 0.01)
    one_side = joined(
        wheel(0.0, tread, WHEEL_RADIUS, RUBBER, HEADLAMP),
        box((0.06, 0.0656), (0.022, 0.04), (0.03, 0.04), HEADLAMP),
        box((-0.0656, -0.06), (0.022, 0.04), (0.032, 0.04), TAIL_LAMP),
    )
    model = joined(
        loft(hull, ROBOT_ORANGE),
        box((-0.044, 0.016), (-0.034, 0.034), (0.06, 0.066), HEADLAMP),
        box((-0.024, -0.008), (-0.026, 0.0), (0.066, 0.076), TAIL_LAMP),
        box((-0.024, -0.008), (0.0, 0.026), (0.066, 0.076), (60, 150, 255)),
        box((0.036, 0.048), (-0.008, 0.008), (0.06, 0.074), STEEL),
        box((0.032, 0.062), (-0.02, 0.02), (0.073, 0.092), RUBBER),
        box((0.062, 0.068), (-0.007, 0.007), (0.0765, 0.0885), GLASS),
        with_mirror_image(one_side),
    )
    return placed(sunlit(model), Pose(0.0, 0.0, 0.0), height=-CENTRE_HEIGHT)
