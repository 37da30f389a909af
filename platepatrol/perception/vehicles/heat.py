"""From many overlapping windows to one box for each vehicle."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from platepatrol.core.arrays import Array
from platepatrol.perception.obstacles import Box

_BLUR = 1.0  # in the map's pixels; enough to melt the steps that windows' edges leave
_OUTLINE = 0.3  # windows spill over a vehicle, which ends at about this share of its peak
_RISE = 1.25  # from one level to the next, when looking for a dip between two vehicles
_OWN_PEAK = 1.5  # times the dip's heat, for each side of it to be a vehicle
_WELL_COVERED = 4.0  # times the threshold; under fewer windows than that, a dip is only chance


@dataclass(frozen=True)
class HeatMap:
    heat: Array
    frame_size: tuple[int, int]

    @classmethod
    def of(cls, votes: Array, frame_size: tuple[int, int], rows: int) -> "HeatMap":
        """Each vote, (x0, y0, x1, y1, weight), warms its box. The map has that many rows."""
        width, height = frame_size
        columns = max(round(rows * width / height), 1)
        limits = np.array([columns, rows] * 2)
        x0, y0, x1, y1 = (
            np.rint(votes[:, :4] * limits / (frame_size * 2)).clip(0, limits).astype(int).T
        )
        # Only the corners are marked, and summing down and across fills the boxes in.
        marks = np.zeros((rows + 1, columns + 1))
        for y, x, sign in ((y0, x0, 1), (y0, x1, -1), (y1, x0, -1), (y1, x1, 1)):
            np.add.at(marks, (y, x), sign * votes[:, 4])
        heat = cv2.integral(marks)[1:-1, 1:-1].astype(np.float32)
        return cls(cv2.GaussianBlur(heat, (5, 5), _BLUR), frame_size)

    def boxes(self, threshold: float) -> list[tuple[Box, float]]:
        """In the frame's pixels, each with its peak heat, hottest first."""
        scale = np.divide(self.frame_size, self.heat.shape[::-1])
        found = []
        for blob in _Blob(self.heat, 0, 0).above(_OUTLINE * threshold):
            for part in blob.parts(_OUTLINE * threshold, threshold):
                x, y, across, down = cv2.boundingRect(_mask(part.heat, _OUTLINE * part.peak))
                start = np.array([part.left + x, part.top + y])
                corners = np.array([start, start + np.array([across, down])]) * scale
                x0, y0, x1, y1 = np.rint(corners).astype(int).ravel().tolist()
                if x0 < x1 and y0 < y1:  # a tiny frame has fewer pixels than its map
                    found.append(((x0, y0, x1, y1), part.peak))
        return sorted(found, key=lambda pair: -pair[1])


@dataclass(frozen=True)
class _Blob:
    heat: Array
    """Of its bounding box, and zero outside its contour."""
    left: int
    top: int

    @property
    def peak(self) -> float:
        return float(self.heat.max())

    def contours(self, level: float) -> Sequence[Array]:
        mask = _mask(self.heat, level)
        return cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]

    def above(self, level: float) -> Iterator["_Blob"]:
        for contour in self.contours(level):
            x, y, across, down = cv2.boundingRect(contour)
            inside = np.zeros((down, across), np.uint8)
            cv2.drawContours(inside, [contour], 0, 1, cv2.FILLED, offset=(-x, -y))
            yield _Blob(
                self.heat[y : y + down, x : x + across] * inside, self.left + x, self.top + y
            )

    def parts(self, level: float, threshold: float) -> list["_Blob"]:
        """Itself, or the vehicles that it joins. None if it never reaches the threshold."""
        peak = self.peak
        may_split = peak >= _WELL_COVERED * threshold
        while may_split and peak >= (least := max(threshold, _OWN_PEAK * level * _RISE)):
            level *= _RISE
            if len(self.contours(level)) < 2:  # as is usual, and much quicker to see
                continue
            hills = [hill for hill in self.above(level) if hill.peak >= least]
            if len(hills) > 1:
                return [part for hill in hills for part in hill.parts(level, threshold)]
        return [self] if peak >= threshold else []


def _mask(heat: Array, level: float) -> Array:
    return (heat >= level).view(np.uint8)
