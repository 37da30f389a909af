"""Noticing that something of another colour hides part of a character."""

import cv2
import numpy as np

from platepatrol.core.arrays import Image

_CHARACTER = np.s_[:, 7:25, 4:28]  # of each cut
_PATCH = (5, 5)  # pixels, over which noise and raindrops average out
_MOST_STRAY = 0.65  # of the contrast between paper and ink


def is_partly_hidden(characters: list[Image]) -> bool:
    """Whether a patch of these cuts, all from one line, is far from any mix of paper and ink."""
    middles = np.concatenate(np.array(characters)[_CHARACTER])
    pixels = middles.reshape(-1, 3)
    darkest_first = pixels[pixels.sum(axis=1, dtype=np.uint16).argsort(kind="stable")]
    count = len(pixels)
    paper = darkest_first[count * 6 // 10 : count * 8 // 10].mean(axis=0)
    ink = darkest_first[: count // 25].mean(axis=0) - paper
    patches = cv2.blur(middles, _PATCH)[2::3, 2::3].reshape(-1, 3) - paper
    squared_contrast = ink @ ink + 1
    strays = patches - (patches @ ink / squared_contrast).clip(0)[:, None] * ink
    return bool((strays**2).sum(axis=1).max() > _MOST_STRAY**2 * squared_contrast)
