"""Small pieces of frames to train the detector on, and batches of them with each cell's target.

Most are cut round an object, since nearly all of a frame is background, which teaches little.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from platepatrol.core.arrays import Floats, Floats32, Image, Indices, Mask
from platepatrol.perception.boxes import Detection
from platepatrol.perception.detection import cnn
from platepatrol.perception.detection.cnn import CELL, HANDOVER, LARGEST, Band, Boxes, box_sizes

WIDTH = 80
SLACK = 8  # pixels kept beyond a crop's sides, so that each epoch can cut it differently
MOST_OBJECTS = 16

_BACKGROUND_CROPS = 1  # from anywhere in each frame
_DECOY_FRACTION = 0.2  # of objects too large for a level, whose parts must not pass for objects
_NEARNESS_GAIN = 1.7  # from level to level, since near objects are rare in every class
_LEAST_WORTH = 4.0  # size; below it an object is learned only when it is in another's crop

_CLEARLY_TOO_LARGE = 1.2 * LARGEST
_LEAST_WIDTH = 0.3  # of an object that the crop's side cuts
_CONTRAST, _TINT, _LIFT = 0.15, 0.04, 0.12  # standard deviations of the random recolouring


def are_learnable(boxes: Boxes) -> Mask:
    """Whether each box has a size to learn in its level. Far cars are wide, but only smudges."""
    size, height = box_sizes(boxes), boxes[..., 3] - boxes[..., 1]
    return ((height >= cnn.SMALLEST) | (size >= HANDOVER)) & (size <= LARGEST)


class Crops:
    """A fair sample of all the crops of the frames that it is given, within `max_bytes`."""

    def __init__(
        self, classes: Sequence[str], band_rows: int, max_bytes: int, random: np.random.Generator
    ) -> None:
        self.rows = min(band_rows, cnn.TRAINED_ROWS)
        self.class_count = len(classes)
        self._numbers = {name: number for number, name in enumerate(classes)}
        self._band_rows, self._random = band_rows, random
        record = np.dtype(
            [
                ("pixels", np.uint8, (self.rows + SLACK, WIDTH + SLACK, 3)),
                ("mean", np.float32),
                ("spread", np.float32),
                ("boxes", np.float32, (MOST_OBJECTS, 4)),  # empty where there is no object
                ("classes", np.int16, MOST_OBJECTS),
            ]
        )
        self._store = np.zeros(max_bytes // record.itemsize, record)  # unused pages are free
        self._offered = 0
        self._sightings = np.zeros(len(classes))

    @property
    def records(self) -> NDArray[np.void]:
        return self._store[: self._offered]

    def class_weights(self) -> Floats32:
        """Each class's weight: below 1 for one that is still common, by being in others' crops."""
        is_object = are_learnable(self.records["boxes"])
        counts = np.bincount(self.records["classes"][is_object], minlength=self.class_count) + 1
        usual = np.median(counts[counts > counts.max() / 100])
        return np.asarray(np.minimum(usual / counts, 1) ** 0.5, np.float32)

    def add_frame(self, rgb: Image, truth: Sequence[Detection]) -> None:
        random = self._random
        frame_boxes = np.array([thing.box for thing in truth], np.float64).reshape(-1, 4)
        classes = np.array([self._numbers[thing.label] for thing in truth], int)
        np.add.at(self._sightings, classes, 1)
        # Common classes are thinned, though not so far as to equal the rarest.
        usual = np.median(self._sightings[self._sightings > 0]) if len(truth) else 1
        fractions = np.minimum(usual / self._sightings[classes], 1) ** 0.7
        bands = cnn.bands_of(rgb, self._band_rows + cnn.ALIGNMENT)
        is_taken = np.zeros(len(truth), np.bool_)
        for band in bands:
            boxes = band.level.from_frame(frame_boxes)
            size, margin = box_sizes(boxes), max(band.level.rows - self._band_rows, 0) / 2
            is_shown = cnn.are_within(boxes - margin, min(band.level.rows, self._band_rows))
            least = np.where(is_taken, HANDOVER, _LEAST_WORTH)
            is_subject = is_shown & (least <= size) & are_learnable(boxes)
            # Some sizes are known at two levels, and each gets half of those.
            is_shared = (size >= 2 * HANDOVER) | (is_taken & (size <= LARGEST / 2))
            chances = np.where(is_subject, fractions / (1 + is_shared), 0)
            is_decoy = (size > LARGEST) & (size < 8 * LARGEST)
            chances[is_decoy] = _DECOY_FRACTION * fractions[is_decoy] / 2
            for box in boxes[random.random(len(boxes)) < chances]:
                self._cut(band, random.uniform(box[:2], box[2:]), boxes, classes)
            is_taken, fractions = is_shown, np.minimum(fractions * _NEARNESS_GAIN, 1)
        widths = np.array([band.level.width for band in bands])
        for index in random.choice(len(bands), _BACKGROUND_CROPS, p=widths / widths.sum()):
            level = bands[index].level
            place = random.uniform(0, (level.width, level.rows))
            self._cut(bands[index], place, level.from_frame(frame_boxes), classes)

    def _cut(self, band: Band, place: Floats, boxes: Boxes, classes: Indices) -> None:
        """Store a crop round a place in the band, or round the whole band if that is smaller."""
        self._offered += 1
        is_full = self._offered > len(self._store)
        slot = self._random.integers(self._offered) if is_full else self._offered - 1
        if slot >= len(self._store):
            return
        record, (rows, columns, _) = self._store[slot], band.pixels.shape
        height, width, _ = record["pixels"].shape
        x, y = place + self._random.uniform(-0.25, 0.25, 2) * (width, height)
        spare = columns - width, rows - height
        centred = x - width / 2, y - height / 2
        corner = np.clip(centred, np.minimum(spare, 0), np.maximum(spare, 0))
        left, top = map(round, corner.tolist())
        if rows <= self.rows + cnn.ALIGNMENT:  # keep the horizon where the detector will find it
            top = (rows - height) // 2
        part = band.pixels[max(top, 0) : top + height, max(left, 0) : left + width]
        record["pixels"] = round(band.mean)
        record["pixels"][max(-top, 0) :, max(-left, 0) :][: len(part), : part.shape[1]] = part
        record["mean"], record["spread"] = band.mean, band.spread
        moved = boxes - (left, top, left, top)
        is_in = (moved[:, 2:] > 0).all(axis=1) & (moved[:, :2] < (width, height)).all(axis=1)
        kept = np.flatnonzero(is_in)
        kept = kept[np.argsort(box_sizes(moved[kept]) < cnn.SMALLEST, kind="stable")][:MOST_OBJECTS]
        record["boxes"] = 0
        record["boxes"][: len(kept)], record["classes"][: len(kept)] = moved[kept], classes[kept]


class Batch(NamedTuple):
    """Crops as the network takes them, and what each of its cells should say."""

    pixels: Floats32
    boxes: Floats32  # for each cell, its object's box
    classes: Floats32  # for each cell, 1 for its object's class, and all 0 for the background
    counts: Floats32  # for each cell, 0 if the loss ignores it, and otherwise 1


def make_batch(
    records: NDArray[np.void], class_count: int, random: np.random.Generator | None = None
) -> Batch:
    """Make a batch of crops. With `random`, each is shifted, recoloured and perhaps mirrored."""
    count, rows = len(records), records["pixels"].shape[1] - SLACK
    shifts = np.full((count, 2), SLACK // 2)
    gain, lift = 1 / records["spread"][:, None], np.zeros((count, 1))
    if random:
        shifts = random.binomial(SLACK, random.random((count, 2)))
        tint = random.normal(0, _TINT, (count, 3))
        gain = gain * np.exp(random.normal(0, _CONTRAST, (count, 1)) + tint)
        lift = random.normal(0, _LIFT, (count, 1)) + random.normal(0, _TINT, (count, 3))
    corners = zip(records["pixels"], shifts, strict=True)
    cuts = np.array([pixels[y : y + rows, x : x + WIDTH] for pixels, (x, y) in corners])
    boxes = records["boxes"] - np.tile(shifts, 2)[:, None].astype(np.float32)
    if random:
        half = count // 2
        cuts[:half] = cuts[:half, :, ::-1]
        boxes[:half, :, ::2] = WIDTH - boxes[:half, :, 2::-2]
    # By whole rows, as numpy is slow over an axis of three.
    factors, offsets = (
        np.tile(np.broadcast_to(factor, (count, 3)), WIDTH)[:, None].astype(np.float32)
        for factor in (gain, lift - gain * records["mean"][:, None])
    )
    pixels = (cuts.reshape(count, rows, -1) * factors + offsets).reshape(cuts.shape)
    return Batch(pixels, *_targets(boxes, records["classes"], class_count, rows))


def _targets(
    whole: Floats32, classes: NDArray[np.int16], class_count: int, rows: int
) -> tuple[Floats32, Floats32, Floats32]:
    """Assign each object to the four cells round its centre. The nearer centre wins a cell.

    A crop's sides cut boxes as a frame's do. Its top and bottom do not, as a band's do not.
    """
    boxes = whole.astype(np.float64)
    boxes[..., ::2] = boxes[..., ::2].clip(0, WIDTH)
    size, width = box_sizes(boxes), boxes[..., 2] - boxes[..., 0]
    is_near_size = (width > 0) & (size < _CLEARLY_TOO_LARGE)
    is_wanted = is_near_size & are_learnable(boxes) & cnn.are_within(boxes, rows)
    is_wanted &= width >= _LEAST_WIDTH * (whole[..., 2] - whole[..., 0])

    grid = np.zeros((len(boxes), rows // CELL, WIDTH // CELL), np.float32)
    cell_boxes = np.tile(np.array((0, 0, 1, 1), np.float32), (*grid.shape, 1))
    cell_classes = np.zeros((*grid.shape, class_count), np.float32)
    counts = grid + 1
    centres = (boxes[..., :2] + boxes[..., 2:]) / (2 * CELL) - 0.5  # in cells
    for crop, thing in np.argwhere(is_near_size & ~is_wanted):
        x, y = np.floor(centres[crop, thing]).astype(int).tolist()
        counts[crop, max(y, 0) : max(y + 2, 0), max(x, 0) : x + 2] = 0

    crops, things = np.nonzero(is_wanted)
    corners = np.floor(centres[crops, things])[:, None] + ((0, 0), (0, 1), (1, 0), (1, 1))
    cells = corners.clip(0, (grid.shape[2] - 1, grid.shape[1] - 1)).astype(int)
    distances = np.linalg.norm(cells - centres[crops, things][:, None], axis=-1)
    owners, which = np.unravel_index(np.argsort(-distances, axis=None), distances.shape)
    places = crops[owners], cells[owners, which, 1], cells[owners, which, 0]
    cell_boxes[places] = boxes[crops, things][owners]  # the last, and so the nearest, stays
    cell_classes[places] = np.eye(class_count)[classes[crops, things][owners]]
    counts[places] = 1
    return cell_boxes, cell_classes, counts
