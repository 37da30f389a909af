"""A track's picture from the air, for a person who is checking it."""

import cv2
import numpy as np

from platepatrol.core.arrays import Image
from platepatrol.core.drawing import BRIGHT, ORANGE
from platepatrol.core.tiles import TILE_SIZE, arrivals
from platepatrol.envs.engine.graphics import Graphics
from platepatrol.envs.engine.model import Model
from platepatrol.envs.engine.state import State
from platepatrol.envs.worlds.props.forest import WALL_HEIGHT
from platepatrol.envs.worlds.robots import load_robot
from platepatrol.envs.worlds.themes import CLASSIC, load_theme
from platepatrol.envs.worlds.tracks.track import Track
from platepatrol.viewer.dashboard import AerialView

_SIDES = (900, 2400)
_PIXELS_FOR_A_TILE = 170


def preview(track: Track) -> Image:
    """The track, with arrows for the start, the trucks' ways, and the way up to each car."""
    side = int(np.clip(_PIXELS_FOR_A_TILE * max(track.grid.columns, track.grid.rows), *_SIDES))
    model = Model(track, load_robot(track.robot), load_theme(track.theme), (side, side))
    state, graphics, view = (
        State(model),
        Graphics(model),
        AerialView(track.terrain.half_size, 2 * side),
    )
    state.reset(0, np.random.default_rng(0))
    graphics.show(state.frame_state(0))
    image = graphics.view_from_outside(view.camera)
    view.arrow(image, track.start.advanced(0.1), 0.2, ORANGE)
    for cell, travel in (way for loop in track.truck_loops for way in arrivals(loop)):
        seam = track.grid.middle(cell, travel).advanced(-TILE_SIZE / 2)
        view.arrow(image, seam.advanced(-0.07), 0.14, CLASSIC.colours["trucks"])
    for stall in track.stalls:
        view.arrow(image, stall.car.advanced(-0.29), 0.12, (150, 170, 255))
    view.add_badges(image, [(s.badge_place, str(s.number), BRIGHT) for s in track.stalls], 48)
    east, north = track.terrain.half_size
    corners = [(x, y) for x in (-east, east) for y in (-north, north)]
    outline = np.array(view.pixels(corners) + view.pixels(corners, WALL_HEIGHT))
    (left, top), (right, bottom) = (outline.min(axis=0) - 30).clip(0), outline.max(axis=0) + 30
    image = image[top:bottom, left:right]
    return np.asarray(cv2.resize(image, None, None, 0.5, 0.5, cv2.INTER_AREA), np.uint8)
