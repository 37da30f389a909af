"""The stand-in for `cv_bridge`, which turns image messages into arrays and back."""

import re
from typing import Any

import cv2
import numpy as np

from platepatrol.agents.ros.messages import message_class
from platepatrol.core.arrays import Array

__all__ = ["CvBridge", "CvBridgeError"]

_COLOURS = {"mono": 1, "rgb": 3, "bgr": 3, "rgba": 4, "bgra": 4}
_DEPTHS = {"8U": "uint8", "8S": "int8", "16U": "uint16", "16S": "int16", "32S": "int32"} | {
    "32F": "float32",
    "64F": "float64",
}


class CvBridgeError(TypeError):
    """An image cannot have, or be turned into, the encoding that was asked for."""


class CvBridge:
    """Converts between OpenCV's arrays and `sensor_msgs`' images."""

    def imgmsg_to_cv2(self, img_msg: Any, desired_encoding: str = "passthrough") -> Array:
        dtype, channels = self.encoding_to_dtype_with_channels(img_msg.encoding)
        size, shape = np.dtype(dtype).itemsize, (img_msg.height, img_msg.width, channels)
        strides = img_msg.step, channels * size, size
        image = np.ndarray(shape, dtype, bytes(img_msg.data), strides=strides)
        return _converted(
            image if channels > 1 else image[..., 0], img_msg.encoding, desired_encoding
        )

    def cv2_to_imgmsg(self, cvim: Array, encoding: str = "passthrough", header: Any = None) -> Any:
        if not isinstance(cvim, np.ndarray):
            raise TypeError("Your input type is not a numpy array")
        layout = cvim.dtype.name, cvim.shape[2] if cvim.ndim > 2 else 1
        if encoding == "passthrough":
            depth = next((name for name, dtype in _DEPTHS.items() if dtype == layout[0]), layout[0])
            encoding = f"{depth}C{layout[1]}"
        if self.encoding_to_dtype_with_channels(encoding) != layout:
            raise CvBridgeError(
                f"A {encoding} image cannot have {layout[1]} channels of {layout[0]}."
            )
        (height, width), data = cvim.shape[:2], cvim.tobytes()
        fields = header, height, width, encoding, 0, len(data) // max(height, 1), data
        return message_class("sensor_msgs/Image")(*fields)

    def compressed_imgmsg_to_cv2(
        self, cmprs_img_msg: Any, desired_encoding: str = "passthrough"
    ) -> Any:
        image: Any = cv2.imdecode(np.frombuffer(cmprs_img_msg.data, np.uint8), cv2.IMREAD_ANYCOLOR)
        return _converted(image, "bgr8" if image.ndim > 2 else "mono8", desired_encoding)

    def cv2_to_compressed_imgmsg(self, cvim: Array, dst_format: str = "jpg") -> Any:
        data = cv2.imencode(f".{dst_format}", cvim)[1].tobytes()
        return message_class("sensor_msgs/CompressedImage")(format=dst_format, data=data)

    def encoding_to_dtype_with_channels(self, encoding: str) -> tuple[str, int]:
        if colour := _colour_of(encoding):
            return f"uint{encoding.removeprefix(colour)}", _COLOURS[colour]
        if match := re.fullmatch(rf"({'|'.join(_DEPTHS)})C(\d*)", encoding):
            return _DEPTHS[match[1]], int(match[2] or 1)
        raise CvBridgeError(f"Unrecognized image encoding [{encoding}]")


def _colour_of(encoding: str) -> str:
    match = re.fullmatch(rf"({'|'.join(_COLOURS)})(8|16)", encoding)
    return match[1] if match else ""


def _converted(image: Array, encoding: str, wanted: str) -> Array:
    """Always a new array, since today's OpenCV will not draw on a message's read-only bytes."""
    source, target = _colour_of(encoding), _colour_of(wanted)
    if wanted in ("passthrough", encoding):
        return image.copy()
    dtype, channels = CvBridge().encoding_to_dtype_with_channels(wanted)
    if source and target:
        if source != target:
            names = (name.upper().replace("MONO", "GRAY") for name in (source, target))
            image = cv2.cvtColor(image, getattr(cv2, "COLOR_{}2{}".format(*names)))
        if image.dtype != dtype:
            return np.asarray(
                np.rint(image * (np.iinfo(dtype).max / np.iinfo(image.dtype).max)), dtype
            )
        return image
    if not target and np.atleast_3d(image).shape[2] == channels:
        return image.astype(dtype)
    raise CvBridgeError(f"[{encoding}] cannot be converted to [{wanted}].")
