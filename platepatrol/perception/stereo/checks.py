"""Refusing a pair that the matcher would turn into nonsense. Where in doubt, a pair passes."""

import math
from typing import NamedTuple

import cv2
import numpy as np

from platepatrol.core.arrays import Array, Floats, Floats32, Image, Indices, Mask
from platepatrol.core.errors import InputError
from platepatrol.core.jit import jit_nogil
from platepatrol.perception.colours import to_grey
from platepatrol.perception.images import averaged_to, shrunk

WORKING_SIDE = 640
COARSENESS = 3  # how much smaller a second look is, which sees through noise and rain
SMALLEST_SIDE = 24  # pixels; under this height, or twice this width, there is too little to judge
FULL_CONTRAST, CLIPPED_FRACTION = 64, 0.1
"""Grey levels that a view is stretched to span, leaving out this fraction of it at each end."""
MOST_GAIN = 8  # with more, a step of one grey level in a smooth shade would count as texture
LEAST_VOTES = 8  # cells or corners; fewer may agree by chance
CORNERS = 400
ROW_TOLERANCE = 1.5  # pixels, at the working size
CONFIRMED_FRACTION, IN_RANGE_FRACTION = 0.3, 0.6
"""Fractions of the textured cells. Unrelated images seldom reach either."""
NOISE_LEVEL = 12  # grey levels by which noise alone may part two views at the coarse size
NOISE_FRACTION = 0.85  # of a difference that is left at the coarse size; noise keeps less
LIKENESS = 0.5
BACKWARD_FRACTION = 0.25  # of the confirmed cells
BEYOND_FRACTION = 0.12  # of the image
HEADROOM = 1.3  # for a suggested limit, as the very nearest pixels may lie between the patches

CELLS = 500
SMALLEST_CELL = 8
PATCH_HEIGHT, PATCH_WIDTH = 7, 15  # low, as the ground's disparity changes from row to row
LEAST_TEXTURE = 1.5  # grey levels a pixel, as the root mean square over a patch
GOOD_MATCH, SURE_MATCH = 0.75, 0.92  # correlations; rain may reach the first by chance
TIE, CLEAR_LEAD = 0.03, 0.2  # differences between two correlations
SLACK = 1  # pixels by which a match may lie outside the range, and count as within it


class _Corners(NamedTuple):
    places: Floats  # of the left view's corners that the right one shows too
    rises: Floats  # how many pixels higher it shows them

    @property
    def is_on_row(self) -> Mask:
        return abs(self.rises) <= ROW_TOLERANCE


class _PatchMatches(NamedTuple):
    """What was found for the patch in each cell of a grid."""

    is_textured: Mask
    is_in_range: Mask
    """Whether it has a good match, and none outside the range is clearly better than all within."""
    is_beyond: Mask
    """Whether it has a sure or confirmed match that takes a larger disparity."""
    is_confirmed: Mask
    """Whether it has a good match, and a cell beside it finds the same disparity."""
    disparities: Indices
    """The disparity of its best match, or the least of a tie. Negative is further right."""


def check_pair(left: Image, right: Image, max_disparity: int) -> None:
    """Raise InputError if a pair is unrectified, unrelated, swapped or far beyond the limit."""
    (ours, scale), (theirs, _) = (shrunk(to_grey(view), WORKING_SIDE) for view in (left, right))
    if min(len(ours), ours.shape[1] // 2) < SMALLEST_SIDE:
        return
    plain_views, ours, theirs = (ours, theirs), _stretched(ours), _stretched(theirs)
    corners = _match_corners(ours, theirs)
    _check_rows(ours, theirs, corners, scale)
    cells = _match_patches(ours, theirs, max_disparity / scale)
    if not (
        _agree(corners, cells)
        or _differ_by_noise(*plain_views)
        or _agree_coarsely(ours, theirs, max_disparity / scale)
    ):
        raise InputError(
            "The two images do not match along their rows. Give a rectified pair of one scene."
        )
    _check_direction(cells)
    _check_limit(cells, max_disparity, scale)


def _stretched(grey: Image) -> Image:
    """The image with a well exposed one's contrast, so that one measure of texture suits any."""
    darkest, brightest = np.quantile(grey[::4, ::4], (CLIPPED_FRACTION, 1 - CLIPPED_FRACTION))
    if brightest - darkest >= FULL_CONTRAST:
        return grey
    gain = FULL_CONTRAST / max(brightest - darkest, FULL_CONTRAST / MOST_GAIN)
    levels = 128 + gain * (np.arange(256) - (darkest + brightest) / 2)
    return np.asarray(cv2.LUT(grey, levels.clip(0, 255).round().astype(np.uint8)), np.uint8)


def _check_rows(left: Image, right: Image, corners: _Corners, scale: float) -> None:
    needed = max(corners.is_on_row.sum(), 3 * LEAST_VOTES)
    starts, rises = corners.places[~corners.is_on_row], corners.rises[~corners.is_on_row]
    if len(starts) < needed:
        return
    # False matches go anywhere, but a shift or a turn of the camera moves all corners alike.
    ends = starts - np.outer(rises, (0, 1))
    _, alike = cv2.estimateAffine2D(starts, ends, ransacReprojThreshold=ROW_TOLERANCE)
    if np.count_nonzero(alike) >= needed and not _rows_fit_unshifted(left, right, np.median(rises)):
        raise InputError(
            f"Things lie about {np.median(abs(rises)) * scale:.0f} rows apart in the two images. "
            "Rectify the pair first, so that each point is on the same row in both."
        )


def _rows_fit_unshifted(left: Image, right: Image, rise: float) -> bool:
    """Whether the rows' brightness fits far better as it is. Streaks of rain move alike too."""
    ours, theirs, rows = left.mean(axis=1), right.mean(axis=1), np.arange(len(left))
    return bool(2 * (ours - theirs).std() < (ours - np.interp(rows - rise, rows, theirs)).std())


def _match_corners(left: Image, right: Image) -> _Corners:
    orb = cv2.ORB.create(CORNERS, nlevels=1, edgeThreshold=12, patchSize=21, fastThreshold=8)
    (ours, our_bits), (theirs, their_bits) = (orb.detectAndCompute(v, None) for v in (left, right))
    rows = []
    if ours and len(theirs) > 1:
        for best, second in cv2.BFMatcher(cv2.NORM_HAMMING).knnMatch(our_bits, their_bits, 2):
            if best.distance < 0.75 * second.distance:
                x, y = ours[best.queryIdx].pt
                rows.append((x, y, y - theirs[best.trainIdx].pt[1]))
    table = np.reshape(rows, (-1, 3))
    return _Corners(table[:, :2], table[:, 2])


def _agree(corners: _Corners, cells: _PatchMatches) -> bool:
    textured = cells.is_textured.sum()
    return bool(
        corners.is_on_row.sum() >= LEAST_VOTES
        or cells.is_confirmed.sum() > CONFIRMED_FRACTION * textured
        or cells.is_in_range.sum() > IN_RANGE_FRACTION * textured
    )


def _differ_by_noise(left: Image, right: Image) -> bool:
    """Whether their difference is faint, and mostly fades when it is averaged."""
    fine = left.astype(np.float32) - right
    fine -= fine.mean(axis=1, keepdims=True)
    spread = cv2.blur(fine, (COARSENESS, COARSENESS)).std()
    return bool(spread < NOISE_LEVEL and spread < max(NOISE_FRACTION * fine.std(), 1))


def _agree_coarsely(left: Image, right: Image, max_disparity: float) -> bool:
    """Whether they match with the noise averaged away."""
    (left, scale), (right, _) = (shrunk(v, max(left.shape) // COARSENESS) for v in (left, right))
    if _likeness(left, right) > LIKENESS:
        return True
    if min(left.shape) < SMALLEST_SIDE:
        return False
    return _agree(_match_corners(left, right), _match_patches(left, right, max_disparity / scale))


def _likeness(left: Image, right: Image) -> float:
    """The correlation of two thumbnails, leaving out what any sky and ground have in common."""
    small = np.array([averaged_to(view, (16, 12)) for view in (left, right)])
    ours, theirs = (small - small.mean(axis=2, keepdims=True)).reshape(2, -1)
    return float(ours @ theirs / (np.linalg.norm(ours) * np.linalg.norm(theirs) + 1))


def _check_direction(cells: _PatchMatches) -> None:
    backward = (cells.is_confirmed & ~cells.is_in_range & (cells.disparities < 0)).sum()
    if backward < max(BACKWARD_FRACTION * cells.is_confirmed.sum(), LEAST_VOTES):
        return
    if (cells.is_confirmed & (cells.disparities > SLACK)).sum() > backward / 2:
        raise InputError(
            "Some things shift left between the images and others right. Rectify the pair for "
            "parallel cameras, so that the farthest things do not shift."
        )
    raise InputError(
        "The images are swapped: things lie further right in the second one. "
        "Give the left camera's image first."
    )


def _check_limit(cells: _PatchMatches, max_disparity: int, scale: float) -> None:
    if cells.is_beyond.sum() < LEAST_VOTES:
        return
    # Each row counts alike, since the matcher spreads a row's few matches over its plain parts.
    matched = (cells.is_beyond | cells.is_in_range).sum(axis=1)
    fraction = np.mean(cells.is_beyond.sum(axis=1)[matched > 0] / matched[matched > 0])
    if fraction > BEYOND_FRACTION:
        sure = cells.disparities[cells.is_beyond & cells.is_confirmed]
        nearest = scale * max([np.quantile(cells.disparities[cells.is_beyond], 0.9), *sure])
        raise InputError(
            f"About {fraction:.0%} of the pair shifts by more than the limit of {max_disparity} "
            f"pixels. Use --max-disparity {8 * math.ceil(HEADROOM * nearest / 8)}."
        )


def _match_patches(left: Image, right: Image, max_disparity: float) -> _PatchMatches:
    """Seek the most textured patch of each cell along the whole of its row, both ways.

    This is quick enough to look far beyond the range of disparities. A patch tells against the
    range only if nothing within it matches nearly as well, so stripes never do. The grey images
    must be at least a cell larger than a patch.
    """
    (ours, our_energy), (theirs, their_energy) = _gradients(left), _gradients(right)
    rows, columns = _most_textured(our_energy)
    scores = np.zeros((*rows.shape, our_energy.shape[1]), np.float32)
    _correlate(ours, theirs, rows.ravel(), columns.ravel(), scores.reshape(rows.size, -1))
    energy = our_energy[rows, columns]
    scores /= np.sqrt(energy[..., None] * their_energy[rows])

    shifts, best = columns[..., None] - np.arange(scores.shape[2]), scores.max(axis=2)
    is_textured = energy > PATCH_HEIGHT * PATCH_WIDTH * LEAST_TEXTURE**2
    is_good = is_textured & (best > GOOD_MATCH)
    shortfalls, is_forward = best[..., None] - scores, shifts >= -SLACK
    is_within = is_forward & (shifts <= max_disparity + SLACK)
    is_in_range = is_good & (is_within & (shortfalls < CLEAR_LEAD)).any(axis=2)
    # Shifts fall along the row, so the last of the ties is the least.
    ties = (is_forward & (shortfalls < TIE))[..., ::-1]
    last_tie = scores.shape[2] - 1 - ties.argmax(axis=2)
    disparities = columns - np.where(ties.any(axis=2), last_tie, scores.argmax(axis=2))
    agrees = is_good[:, 1:] & is_good[:, :-1] & (abs(np.diff(disparities)) <= 2)
    is_confirmed = np.pad(agrees, ((0, 0), (1, 0))) | np.pad(agrees, ((0, 0), (0, 1)))
    is_sure = is_confirmed | is_good & (best > SURE_MATCH)
    is_beyond = is_sure & ~is_in_range & (disparities > 0)
    return _PatchMatches(is_textured, is_in_range, is_beyond, is_confirmed, disparities)


def _gradients(grey: Image) -> tuple[Floats32, Floats32]:
    """The change in brightness along the rows, and its energy in each patch, by the top left."""
    gradients = np.asarray(cv2.Sobel(grey, cv2.CV_32F, 1, 0, ksize=5, scale=1 / 128), np.float32)
    patch = PATCH_WIDTH, PATCH_HEIGHT
    energy = cv2.boxFilter(gradients * gradients, -1, patch, anchor=(0, 0), normalize=False)
    return gradients, np.asarray(energy[: 1 - PATCH_HEIGHT, : 1 - PATCH_WIDTH] + 1, np.float32)


def _most_textured(energy: Floats32) -> tuple[Indices, Indices]:
    """The row and column of a patch in the left half of each cell, so that they lie apart."""
    side = min(max(round(math.sqrt(energy.size / CELLS)), SMALLEST_CELL), *energy.shape)
    down, across, half = len(energy) // side, energy.shape[1] // side, side // 2
    cells = energy[: down * side, : across * side].reshape(down, side, across, side).swapaxes(1, 2)
    rows, columns = np.divmod(cells[..., :half].reshape(down, across, side * half).argmax(2), half)
    return rows + side * np.arange(down)[:, None], columns + side * np.arange(across)


@jit_nogil
def _correlate(ours: Array, theirs: Array, rows: Array, columns: Array, products: Array) -> None:
    for n in range(len(rows)):
        sums = products[n]
        for y in range(rows[n], rows[n] + PATCH_HEIGHT):
            for x in range(PATCH_WIDTH):
                weight, row = ours[y, columns[n] + x], theirs[y, x:]
                for place in range(len(sums)):
                    sums[place] += weight * row[place]
