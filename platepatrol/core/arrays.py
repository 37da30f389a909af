"""The array types that the whole package shares."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
"""A numpy array of any shape and type."""
Image = NDArray[np.uint8]
"""A picture: (height, width, 3) in RGB, or (height, width) if it is grey or a mask."""
Colour = tuple[int, int, int]
"""Red, green and blue, each from 0 to 255."""
