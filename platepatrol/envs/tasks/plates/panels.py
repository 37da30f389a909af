"""The rule that a panel must have been in view, close up and whole, before its report scores."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from platepatrol.core.arrays import Array
from platepatrol.core.geometry import Quaternion, Vector, axes_of, composed
from platepatrol.core.jit import bound, jit_in_place, jit_inline
from platepatrol.core.optics import is_in_view
from platepatrol.core.plates import PANEL_HEIGHT, PANEL_WIDTH, PLATE_COLUMNS, PLATE_ROW
from platepatrol.envs.engine.model import Model, is_hidden
from platepatrol.envs.engine.state import State
from platepatrol.envs.tasks.rules import READING_DISTANCE

_POINTS = np.array(
    [(0.0, PANEL_HEIGHT / 2)]
    + [((x - 0.5) * PANEL_WIDTH, PANEL_HEIGHT * (1 - PLATE_ROW)) for x in PLATE_COLUMNS]
)
"""How far along a panel, and how high, its middle is; and then each character of its plate."""

_axes_of, _composed, _is_in_view = jit_inline(axes_of), jit_inline(composed), jit_inline(is_in_view)


def note_panels_in_view(state: State) -> None:
    """Mark in `state["is_seen"]` each panel that a camera now sees."""
    state.derived(_noting)()


def _noting(state: State) -> Callable[[], None]:
    return bound(
        _note, state.robot, state.mover_poses, state["is_seen"], *state.model.derived(_tables)
    )


def _tables(model: Model) -> tuple[Any, ...]:
    track: Any = model.world
    mount, lens = model.robot.camera, model.intrinsics
    panels = np.array([stall.panel for stall in track.stalls]).reshape(-1, 3)
    offset = mount.ahead, mount.left, mount.height - model.robot.centre_height
    return (
        panels,
        model.boxes,
        offset,
        mount.orientation,
        (lens.width, lens.height),
        lens.focal_length,
    )


@jit_in_place
def _note(
    robots: Array,
    movers: Array,
    is_seen: Array,
    panels: Array,
    boxes: Array,
    offset: Vector,
    mounting: Quaternion,
    size: tuple[int, int],
    focal_length: float,
) -> None:
    for env in range(len(robots)):
        r = robots[env]
        orientation = r[6], r[7], r[8], r[9]
        ahead, left, up = _axes_of(orientation)
        eye = (
            r[3] + offset[0] * ahead[0] + offset[1] * left[0] + offset[2] * up[0],
            r[4] + offset[0] * ahead[1] + offset[1] * left[1] + offset[2] * up[1],
            r[5] + offset[0] * ahead[2] + offset[1] * left[2] + offset[2] * up[2],
        )
        axes = _axes_of(_composed(orientation, mounting))
        for stall in range(len(panels)):
            middle = panels[stall, 0], panels[stall, 1], _POINTS[0, 1]
            east, north, above = eye[0] - middle[0], eye[1] - middle[1], eye[2] - middle[2]
            if is_seen[env, stall] or east**2 + north**2 + above**2 > READING_DISTANCE**2:
                continue
            cos, sin = math.cos(panels[stall, 2]), math.sin(panels[stall, 2])
            is_whole = east * cos + north * sin > 0 and _is_in_view(
                eye, axes, size, focal_length, middle
            )
            for n in range(len(_POINTS)):
                point = (
                    middle[0] - _POINTS[n, 0] * sin,
                    middle[1] + _POINTS[n, 0] * cos,
                    _POINTS[n, 1],
                )
                is_whole = is_whole and not is_hidden(boxes, movers[env], eye, point)
            is_seen[env, stall] = is_whole
