"""Running the network over a frame's bands."""

from functools import lru_cache, partial
from pathlib import Path

from platepatrol import assets
from platepatrol.core.arrays import Image
from platepatrol.core.errors import InputError
from platepatrol.perception.detection.cnn.decoding import Decoder
from platepatrol.perception.detection.cnn.model import open_model
from platepatrol.perception.detection.cnn.pyramid import bands_of
from platepatrol.perception.detection.interface import Detection
from platepatrol.perception.images import check_rgb
from platepatrol.perception.litert import Runner

MIN_SCORE = 0.5
RANKING_SCORE = 0.02
"""For average precision, which needs the doubtful detections too."""

_KEPT_SHAPES = 16  # the levels of two or three sizes of frame


class CnnDetector:
    """For frames of any size. Use one from one thread at a time."""

    def __init__(self, model: Path | str | None = None, *, min_score: float = MIN_SCORE) -> None:
        if not 0 < min_score < 1:
            raise InputError(f"A least score is between 0 and 1, such as 0.5, not {min_score}.")
        network, card = open_model(Path(model or assets.DETECTOR_MODEL))
        self.classes, self._band_rows = card.classes, card.band_rows
        self._decoder = lru_cache(_KEPT_SHAPES)(
            partial(Decoder, labels=card.classes, min_score=min_score)
        )
        self._runner = lru_cache(_KEPT_SHAPES)(partial(Runner, network))

    def detect(self, rgb: Image) -> list[Detection]:
        """Surest first, with boxes to a fraction of a pixel."""
        check_rgb(rgb)
        bands = bands_of(rgb, self._band_rows)
        batches = [band.standardised()[None] for band in bands]
        grids = [self._runner(batch.shape).run(batch) for batch in batches]
        return self._decoder(tuple(band.level for band in bands))(grids)
