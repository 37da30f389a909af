"""The array types that the whole package shares."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
"""A numpy array of any shape and type."""
Image = NDArray[np.uint8]
"""A picture: (height, width, 3) in RGB, or (height, width) if it is grey or a mask."""
Mask = NDArray[np.bool_]
"""An array of true and false."""
Indices = NDArray[np.intp]
"""An array of whole numbers, most often places in another array."""
Floats = NDArray[np.float64]
"""An array of 64-bit floating-point numbers."""
Floats32 = NDArray[np.float32]
"""An array of 32-bit floating-point numbers."""
Colour = tuple[int, int, int]
"""Red, green and blue, each from 0 to 255."""
