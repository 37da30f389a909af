"""The measurements that the classifier's features are made from.

Each is a function of an `EdgePicture` that returns a number, and its docstring says what of.
Training picks the thresholds: "pixels in the top half" becomes "more than 50 pixels in the top
half". A function that returns True or False is a feature as it stands.
"""

import inspect
import sys
from collections.abc import Callable
from functools import partial
from types import ModuleType

import cv2
import numpy as np

from platepatrol.core.arrays import Array
from platepatrol.perception.objects.picture import EDGE_LEVEL, EdgePicture, ridges

Measure = Callable[[EdgePicture], float]

_DIRECTIONS = {"upward": (315, 0, 45), "downward": (135, 180, 225), "sideways": (90, 270)}


def width_by_drop(picture: EdgePicture) -> float:
    """eye heights across the figure"""
    return picture.figure.width / picture.figure.drop


def height_by_drop(picture: EdgePicture) -> float:
    """eye heights from the figure's foot to its top"""
    return picture.figure.height / picture.figure.drop


def slimness(picture: EdgePicture) -> float:
    """widths from the figure's foot to its top"""
    return picture.figure.height / picture.figure.width


def fill(picture: EdgePicture) -> float:
    """% of the figure's box within its outline"""
    left, right = _outline(picture)
    return 100 * float((right - left).mean()) / picture.figure.width


def foot_spread(picture: EdgePicture) -> float:
    """% of the figure's width taken by its feet"""
    left, right = _outline(picture)
    return 100 * float((right - left)[-(len(left) // 5 + 1) :].max()) / picture.figure.width


def waist(picture: EdgePicture) -> float:
    """% of the figure's width left at its narrowest"""
    left, right = _outline(picture)
    widths = (right - left)[len(left) // 8 : len(left) - len(left) // 4]
    return 100 * float(widths.min()) / picture.figure.width


def flare(picture: EdgePicture) -> float:
    """times as wide at the figure's foot as above"""
    left, right = _outline(picture)
    widths, third = right - left, len(left) // 3 + 1
    return float(widths[-third:].max() / max(widths[:third].mean(), 1))


def raggedness(picture: EdgePicture) -> float:
    """% of the figure's width that its sides go in and out"""
    sides = np.array(_outline(picture))
    sides = sides[:, : len(sides[0]) - len(sides[0]) // 6]
    travel = abs(np.diff(sides)).sum() - abs(sides[:, -1] - sides[:, 0]).sum()
    return 100 * float(travel) / picture.figure.width


def crossings(picture: EdgePicture) -> float:
    """edges crossed by a row through the figure"""
    return float(ridges(picture.strength[picture.figure.lower_part]).sum(axis=1).mean())


def downward_crossings(picture: EdgePicture) -> float:
    """edges crossed by a column through the figure"""
    return float(ridges(picture.strength[picture.figure.lower_part].T).sum(axis=1).mean())


def edge_density(picture: EdgePicture) -> float:
    """% of the figure's box on edges"""
    return 100 * float(picture.is_edge[picture.figure.lower_part].mean())


def inner_edges(picture: EdgePicture) -> float:
    """% of the figure's very middle on edges"""
    return 100 * float(_middle_of(picture.is_edge[picture.figure.lower_part]).mean())


def inner_texture(picture: EdgePicture) -> float:
    """grey levels of texture in the figure's very middle"""
    return float(np.median(_middle_of(picture.strength[picture.figure.lower_part])))


def straight_sides(picture: EdgePicture) -> float:
    """% of the figure's height along its longest upright edge"""
    edges = picture.is_edge[picture.figure.lower_part]
    return 100 * float(edges.mean(axis=0).max())


def level_edges(picture: EdgePicture) -> float:
    """eye heights along the figure's longest level edge"""
    edges = picture.is_edge[picture.figure.lower_part].view(np.uint8)
    thickened = cv2.dilate(edges, np.ones((2, 1), np.uint8))
    return float(thickened.sum(axis=1).max()) / picture.figure.drop


def edges_at_ground_line(picture: EdgePicture) -> float:
    """upright edges a row over the figure, just above the ground line"""
    return _upright_edges_above(picture, 0.0, 0.25)


def edges_high_above(picture: EdgePicture) -> float:
    """upright edges a row over the figure, high above the ground line"""
    return _upright_edges_above(picture, 0.5, 1.0)


def edges_overhead(picture: EdgePicture) -> float:
    """% of the top of the picture, over the figure, on edges"""
    figure = picture.figure
    columns = slice(max(figure.left - figure.width, 0), figure.right + figure.width)
    rows = max(figure.ground_line - figure.drop, len(picture.is_edge) // 10)
    return 100 * float(picture.is_edge[:rows, columns].mean())


def edge_brightness(picture: EdgePicture) -> float:
    """grey levels in the figure's edges, on average"""
    return float(picture.strength[picture.figure.lower_part].mean())


def busy_middle(picture: EdgePicture) -> float:
    """bright edges crossed by a column through the figure's middle"""
    strength = picture.strength[picture.figure.lower_part]
    middle = strength[:, strength.shape[1] // 3 : strength.shape[1] - strength.shape[1] // 3].T
    return float((ridges(middle) & (middle > 3 * EDGE_LEVEL)).sum(axis=1).mean())


def post_spread(picture: EdgePicture) -> float:
    """eye heights between the nearest straight-up edges"""
    return picture.lowest_posts.width / picture.lowest_posts.drop


def post_count(picture: EdgePicture) -> float:
    """straight-up edges a row, low in the picture"""
    return float(picture.posts[picture.lowest_posts.lower_part].sum(axis=1).mean())


def longest_post(picture: EdgePicture) -> float:
    """% of an eye height along the nearest straight-up edge"""
    return 100 * float(picture.posts[picture.lowest_posts.lower_part].mean(axis=0).max())


def brightness_of_posts(picture: EdgePicture) -> float:
    """grey levels in the nearest straight-up edges"""
    part = picture.lowest_posts.lower_part
    posts = picture.posts[part]
    return float(picture.strength[part][posts].sum() / max(posts.sum(), 1))


def edges_between_posts(picture: EdgePicture) -> float:
    """edges crossed by a column between the nearest straight-up edges"""
    return float(ridges(picture.strength[picture.lowest_posts.lower_part].T).sum(axis=1).mean())


def _oriented_in_figure(angles: tuple[int, ...], picture: EdgePicture) -> float:
    part = picture.figure.lower_part
    counts = np.bincount(picture.angles[part][picture.is_edge[part]] // 45, minlength=8)
    return 100 * float(counts[np.array(angles) // 45].sum() / max(counts.sum(), 1))


def _oriented_in_half(angles: tuple[int, ...], half: int, picture: EdgePicture) -> float:
    rows = slice(half * len(picture.is_edge) // 2, (half + 1) * len(picture.is_edge) // 2)
    counts = np.bincount(picture.angles[rows][picture.is_edge[rows]] // 45, minlength=8)
    return float(counts[np.array(angles) // 45].sum())


def _outline(picture: EdgePicture) -> tuple[Array, Array]:
    """The figure's first column in each row, and one past its last."""
    edges = picture.is_edge[picture.figure.lower_part]
    edges = edges[edges.any(axis=1)] if edges.any() else edges
    return edges.argmax(axis=1), edges.shape[1] - edges[:, ::-1].argmax(axis=1)


def _middle_of(array: Array) -> Array:
    height, width = array.shape
    return array[height // 4 : height - height // 4, width // 3 : width - width // 3]


def _upright_edges_above(picture: EdgePicture, lowest: float, highest: float) -> float:
    """The upright edges a row, between two heights above the ground line, in eye heights."""
    figure = picture.figure
    top, bottom = (max(figure.ground_line - round(h * figure.drop), 0) for h in (highest, lowest))
    region = slice(top, max(bottom, top + 8)), slice(figure.left, figure.right)
    return float((ridges(picture.strength[region]) & picture.is_upright[region]).sum(axis=1).mean())


def measures_in(module: ModuleType) -> dict[str, Measure]:
    """A module's public functions of one argument, by the first line of each one's docstring."""
    return {
        (inspect.getdoc(function) or name.replace("_", " ")).splitlines()[0].rstrip("."): function
        for name, function in vars(module).items()
        if inspect.isfunction(function)
        and function.__module__ == module.__name__
        and not name.startswith("_")
        and function is not measures_in
        and len(inspect.signature(function).parameters) == 1
    }


MEASURES: dict[str, Measure] = measures_in(sys.modules[__name__])
for _direction, _angles in _DIRECTIONS.items():
    _name = f"% of the figure's edge pixels oriented {_direction}"
    MEASURES[_name] = partial(_oriented_in_figure, _angles)
    for _half, _part in enumerate(("top", "bottom")):
        _name = f"{_direction} edge pixels in the {_part} half"
        MEASURES[_name] = partial(_oriented_in_half, _angles, _half)
