"""Showing what was found: the clusters in colours, and a picture of them in their scene."""

import colorsys
import math

import cv2
import numpy as np
from numpy.typing import NDArray

from platepatrol.core import drawing
from platepatrol.core.arrays import Colour, Image
from platepatrol.perception.clouds.cloud import Cloud, Points, subsample
from platepatrol.perception.clouds.finder import Findings

SIZE = (960, 600)
ELEVATION = math.radians(25)

_GOLDEN_TURN = 0.381966  # each new hue lands far from all the earlier ones
_MARGIN = 1.35
_DOT = 3
_TEXT = 17
_MOST_CAPTIONS = 40


def cluster_colour(number: int) -> Colour:
    red, green, blue = colorsys.hsv_to_rgb(0.08 + number * _GOLDEN_TURN, 0.7, 255)
    return round(red), round(green), round(blue)


def coloured_clusters(cloud: Cloud, findings: Findings) -> Cloud:
    """A cloud of the objects' points alone, in a colour for each object."""
    parts = [found.indices for found in findings.objects]
    palette = np.array([cluster_colour(n) for n in range(len(parts))], np.uint8).reshape(-1, 3)
    points = cloud.points[np.concatenate([np.empty(0, np.intp), *parts])]
    return Cloud(points, palette.repeat([len(part) for part in parts], axis=0), cloud.viewpoint)


def draw_findings(cloud: Cloud, findings: Findings, size: tuple[int, int] = SIZE) -> Image:
    """Draw a cloud with its objects boxed and named, from the sensor's side and a little above."""
    picture = np.full((size[1], size[0], 3), drawing.BACKGROUND, np.uint8)
    if not len(cloud):
        return picture
    clusters = coloured_clusters(cloud, findings)
    subject = clusters.points if len(clusters) else subsample(cloud.points, 2000)
    axes = _view_axes(subject.mean(axis=0) - cloud.viewpoint, findings)
    framed = subject @ axes[:2].T
    scale = min(size / np.maximum(_MARGIN * np.ptp(framed, axis=0), 1e-3))
    middle = (framed.min(axis=0) + framed.max(axis=0)) / 2
    seen = cloud.points @ axes.T
    pixels = ((seen[:, :2] - middle) * scale + np.divide(size, 2)).clip(-1, size).astype(int)

    own = np.full((len(cloud), 3), 170, np.uint8) if cloud.colours is None else cloud.colours
    colours = own // 2 + np.uint8(20)
    is_object = np.zeros(len(cloud), bool)
    for number, found in enumerate(findings.objects):
        is_object[found.indices] = True
        colours[found.indices] = own[found.indices] * 0.3 + np.multiply(cluster_colour(number), 0.7)
    shown = np.flatnonzero(((pixels >= 0) & (pixels <= np.subtract(size, _DOT))).all(axis=1))
    shown = shown[np.lexsort((-seen[shown, 2], is_object[shown]))]  # no wall hides an object
    # Of the dots that cover a pixel, the nearest has the highest rank.
    ranks = np.zeros(picture.shape[:2])
    np.maximum.at(ranks, (pixels[shown, 1], pixels[shown, 0]), np.arange(1, len(shown) + 1.0))
    covered = cv2.dilate(ranks, np.ones((_DOT, _DOT), np.uint8)).astype(int)
    picture[covered > 0] = colours[shown[covered[covered > 0] - 1]]

    for number, found in enumerate(findings.objects[:_MOST_CAPTIONS]):
        left, top = (pixels[found.indices].min(axis=0) - _DOT).tolist()
        corner = (pixels[found.indices].max(axis=0) + _DOT).tolist()
        cv2.rectangle(picture, (left, top), corner, cluster_colour(number))
        caption = f"{number + 1} {found.label or ''}"
        drawing.write(picture, caption, (left, top - _TEXT - 3), _TEXT, drawing.BRIGHT)
    return picture


def _view_axes(towards: Points, findings: Findings) -> NDArray[np.float64]:
    """The picture's axes, as rows that point right, down and ahead."""
    is_ahead = towards[2] > np.hypot(*towards[:2])  # as in a camera's frame, where y points down
    usual_up = np.array([0.0, -1.0, 0.0] if is_ahead else [0.0, 0.0, 1.0])
    up = findings.support.normal if findings.support else usual_up
    right = np.cross(towards, up)
    if np.linalg.norm(right) < 1e-6:  # seen from straight above, so any side will do
        right = np.linalg.svd(up[None])[2][1]
    right /= np.linalg.norm(right)
    ahead = math.cos(ELEVATION) * np.cross(up, right) - math.sin(ELEVATION) * up
    return np.array([right, np.cross(ahead, right), ahead])
