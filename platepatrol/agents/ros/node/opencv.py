"""OpenCV as code for ROS expects it, with windows that are kept in case somebody is watching."""

import os
import sys
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import cv2
import numpy as np

from platepatrol.agents.ros.node import advice, threads
from platepatrol.agents.ros.node.link import link
from platepatrol.agents.ros.times import SECOND
from platepatrol.core.arrays import Array, Image

NO_KEY = -1

_LONGEST_SIDE = 640  # of what is sent to the viewer
_NO_EFFECT = (
    *("namedWindow", "moveWindow", "resizeWindow", "setWindowTitle", "setWindowProperty"),
    *("setMouseCallback", "startWindowThread"),
)
_AXES_IN_OPENCV_4 = {"HoughLinesP": 3, "findNonZero": 3, "convexityDefects": 3, "calcHist": 2}
"""The functions whose results have one axis fewer in OpenCV 5."""

_windows: dict[str, Array] = {}
_trackbars: dict[tuple[str, str], int] = {}
_imread = cv2.imread


def install() -> None:
    """Replace OpenCV's own, for the rest of this process."""
    cv2.setNumThreads(1)
    for name, axes in _AXES_IN_OPENCV_4.items():
        setattr(cv2, name, partial(_with_axes, getattr(cv2, name), axes))
    vars(cv2).update(
        dict.fromkeys(_NO_EFFECT, lambda *arguments, **keywords: None),
        cv2=sys.modules.setdefault("cv2.cv2", cv2),  # as older wheels had it
        imshow=_show,
        imread=_read,
        waitKey=_wait_for_key,
        waitKeyEx=_wait_for_key,
        pollKey=_wait_for_key,
        destroyWindow=lambda winname: _windows.pop(winname, None),
        destroyAllWindows=_windows.clear,
        getWindowProperty=lambda winname, prop_id: 1.0,
        createTrackbar=lambda name, window, value, *_: _trackbars.update({(name, window): value}),
        setTrackbarPos=lambda name, window, value: _trackbars.update({(name, window): value}),
        getTrackbarPos=lambda name, window: _trackbars.get((name, window), -1),
        getTickCount=time.perf_counter_ns,
        getTickFrequency=lambda: float(SECOND),
    )


def windows_to_show() -> dict[str, Image]:
    """Each window's picture by its title, small and in RGB."""
    return {title: _as_shown(picture) for title, picture in _windows.items()}


def _with_axes(function: Callable[..., Any], axes: int, *arguments: Any, **keywords: Any) -> Any:
    result = function(*arguments, **keywords)
    return result[:, None] if result is not None and result.ndim < axes else result


def _show(winname: str, mat: Any) -> None:
    picture = np.array(mat)
    is_picture = picture.ndim == 2 or (picture.ndim == 3 and picture.shape[2] in (1, 3, 4))
    if is_picture and picture.size and picture.dtype.kind in "biuf":
        _windows[str(winname)] = picture


def _as_shown(picture: Array) -> Image:
    """As in `imshow`, floats go from 0 to 1, and wider whole numbers lose their lowest byte."""
    step = -(-max(picture.shape[:2]) // _LONGEST_SIDE)
    small = np.atleast_3d(picture[::step, ::step])
    scale = 255 if small.dtype.kind in "bf" else 1 if small.itemsize == 1 else 1 / 256
    levels = np.nan_to_num(small * float(scale)).clip(0, 255).astype(np.uint8)
    return np.asarray(levels[..., [2, 1, 0] if levels.shape[2] > 1 else [0, 0, 0]], order="C")


def _wait_for_key(delay: int = 0) -> int:
    threads.sleep(max(delay, 0) / 1000)  # nobody will press one, so 0 does not wait for ever
    return NO_KEY


def _read(filename: Any, *flags: Any, **keywords: Any) -> Any:
    if os.path.exists(filename):  # noqa: PTH110
        return _imread(filename, *flags, **keywords)
    if (path := os.fsdecode(filename)) not in advice.missing_pictures:
        advice.missing_pictures.append(path)
        link.log.warn(f"cv2.imread gave None: {advice.on_missing_file(path)}")
    return None
