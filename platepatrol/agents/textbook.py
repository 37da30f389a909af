"""The plain method, with no map and no filter. docs/tutorial.md builds it step by step.

It steers by the road's edge, knows where it is by counting the marker lines that cross the road,
waits for traffic that it finds by colour, and reads plates with the CNN. Its pixels are those of
the standard 1280 x 720 camera, and its colours are those of clear weather.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from platepatrol.agents import Agent, Briefing, Command, Observation, Sketch
from platepatrol.perception.plates import PlateReader

Box = tuple[int, int, int, int]  # left, top, right and bottom, in pixels
Colours = tuple[tuple[int, int, int], tuple[int, int, int]]  # the lowest and the highest HSV


def crop(image: np.ndarray, box: Box) -> np.ndarray:
    """The part of an image that is inside a box."""
    left, top, right, bottom = box
    return image[top:bottom, left:right]


def find_colours(image: np.ndarray, box: Box, colours: Colours) -> np.ndarray:
    """A mask of a box in an RGB image, which is True where the image has those colours."""
    hsv = cv2.cvtColor(crop(image, box), cv2.COLOR_RGB2HSV)
    return cv2.inRange(hsv, *colours) > 0


# ---- Steering ----

SPEED = 0.5  # m/s
LEFT, RIGHT = -1, 1  # the way that the columns run, from the middle of the image to each side
MIDDLE, HORIZON = 640, 360  # the column that is straight ahead, and the row that is level
NEAR_ROW = 560  # shows the ground 0.11 m ahead of the camera
FAR_ROW = 410  # shows it 0.44 m ahead, which is past the end of a parking bay
GRASS_DISTANCE = 0.13  # metres from the middle of the road
CAMERA_HEIGHT = 0.0825  # metres
GRASS = ((60, 150, 90), (80, 255, 180))  # a strong green

P_GAIN = 0.019  # rad/s for each pixel of error
D_GAIN = 0.001  # rad/s for each pixel a second by which the error grows
MAX_ERROR = 110  # pixels; where the edge bends out of sight, this sets how tightly it turns
MAX_FAR_ERROR = 30  # pixels; the truck may hide the far edge, so steer only gently towards it


class EdgeFollower:
    """Steers by PD control, to keep one edge of the road at its place in the image."""

    def __init__(self, frame_time: float) -> None:
        self.frame_time = frame_time
        self.error = 0  # pixels by which the edge is to the left of its place
        self.last_look = (NEAR_ROW, MIDDLE, MIDDLE)  # a row and two columns, kept for drawing

    def steer(self, image: np.ndarray, side: int) -> float:
        """The turn to the left, in rad/s, that follows the edge on that side."""
        error = self.find_error(image, side)
        growth = (error - self.error) / self.frame_time
        self.error = error
        return P_GAIN * error + D_GAIN * growth

    def find_error(self, image: np.ndarray, side: int) -> int:
        """The pixels by which the edge on that side is to the left of its place."""
        too_far = min(self.measure(image, side, NEAR_ROW), MAX_ERROR)
        if side == RIGHT and too_far == MAX_ERROR:  # a parking bay, so look past it
            too_far = min(self.measure(image, side, FAR_ROW), MAX_FAR_ERROR)
        return too_far if side == LEFT else -too_far

    def measure(self, image: np.ndarray, side: int, row: int) -> int:
        """The pixels by which the first grass along a row is farther out than it should be."""
        grass = find_colours(image, (0, row, 2 * MIDDLE, row + 1), GRASS)[0]
        outwards = grass[MIDDLE::side]  # from the middle to that side
        found = int(outwards.argmax()) if outwards.any() else len(outwards)
        wanted = round((row - HORIZON) * GRASS_DISTANCE / CAMERA_HEIGHT)  # by similar triangles
        self.last_look = (row, MIDDLE + side * found, MIDDLE + side * wanted)
        return found - wanted

    def draw(self, sketch: Sketch) -> None:
        """Draw a line out to the grass, and a pink tick where the grass should begin."""
        row, found, wanted = self.last_look
        sketch.line([(MIDDLE, row), (found, row)])
        sketch.line([(wanted, row - 25), (wanted, row + 25)], (255, 90, 200))
        sketch.text(f"Error: {self.error:+} pixels")


# ---- Counting marker lines ----

LINE_BOX = (560, 520, 720, 720)  # the road from 0.14 to 0.06 m ahead, where a line looks thickest
ROAD_GREEN = 87  # out of 255; bare road has 84, and the faintest line has 96
PAINT_GREEN = 160  # the brightest line has 141, and white paint has 255
LINE_COVER = 0.75  # of the box's columns; the ends of a crosswalk's stripes cover up to 0.7
DEBOUNCE = 3  # frames without a line, after which the last one has surely gone by

# The route, by the count of lines passed. It keeps to the right edge, except at these counts.
TURNS_AT_JUNCTIONS = (0, 16, 17)  # on to the outer loop, off it, and on to the inner loop
INNER_BENDS = (18, 20, 22)  # where the outside of the bend is on the left
FINISH = 24  # the line after the last car


def edge_to_follow(count: int) -> int:
    """LEFT or RIGHT, for the tile that comes after so many lines."""
    return LEFT if count in TURNS_AT_JUNCTIONS or count in INNER_BENDS else RIGHT


def sees_line(image: np.ndarray) -> bool:
    """Whether a faint line crosses the road just ahead, at any slant."""
    green = crop(image, LINE_BOX)[:, :, 1]
    smooth = cv2.blur(green, (5, 3))  # averages the camera's noise away
    brightest = smooth.max(axis=0)  # of each column
    has_line = (brightest > ROAD_GREEN) & (brightest < PAINT_GREEN)
    return bool(has_line.mean() > LINE_COVER)


class LineCounter:
    """Counts each marker line once, however many frames show it, and even if it flickers."""

    def __init__(self) -> None:
        self.count = 0
        self.frames_without = DEBOUNCE  # frames in a row that have shown no line

    def update(self, image: np.ndarray) -> bool:
        """Look at the next frame, and say whether the count has just gone up."""
        if sees_line(image):
            self.frames_without = 0
        else:
            self.frames_without += 1
        has_passed = self.frames_without == DEBOUNCE
        if has_passed:
            self.count += 1
        return has_passed

    def draw(self, sketch: Sketch) -> None:
        """Draw the box in which it looks, in green while a line is there."""
        colour = (80, 255, 120) if self.frames_without == 0 else (170, 170, 170)
        sketch.box(LINE_BOX, colour)
        sketch.text(f"Lines passed: {self.count}")


# ---- Waiting for pedestrians ----

ACCELERATION = 2.0  # m/s each second; a harder start or stop rocks the robot and its camera
MIN_PIXELS = 30  # fewer than this of a colour may be noise


class Throttle:
    """Changes the speed gently."""

    def __init__(self, frame_time: float) -> None:
        self.largest_step = ACCELERATION * frame_time
        self.speed = 0.0

    def towards(self, wanted: float) -> float:
        """The speed for this frame in m/s, which is a step nearer to the one that is wanted."""
        step = np.clip(wanted - self.speed, -self.largest_step, self.largest_step)
        self.speed += float(step)
        return self.speed


@dataclass(frozen=True)
class Hazard:
    """Something to wait for, and how to tell that it is on the road ahead."""

    name: str
    box: Box  # where it shows while it is in the way
    colours: Colours
    patience: float  # seconds; if it has not come by then, it is not coming

    def is_ahead(self, image: np.ndarray) -> bool:
        """Whether its colours are in its box."""
        return bool(find_colours(image, self.box, self.colours).sum() >= MIN_PIXELS)

    def draw(self, sketch: Sketch, image: np.ndarray) -> None:
        """Draw its box, and tint whatever has its colours there."""
        sketch.mask(find_colours(image, self.box, self.colours), (255, 0, 255), self.box)
        sketch.box(self.box)
        sketch.text(f"Watching for the {self.name}")


class Wait:
    """A wait for a hazard to come and go. Just after it has gone is the safest time to drive."""

    def __init__(self, hazard: Hazard, time: float) -> None:
        self.hazard = hazard
        self.deadline = time + hazard.patience
        self.has_come = False

    def is_over(self, image: np.ndarray, time: float) -> bool:
        """Look at the next frame, and say whether it is time to drive on."""
        if self.hazard.is_ahead(image):
            self.has_come = True
            return False
        return self.has_come or time > self.deadline


JEANS = ((98, 70, 30), (112, 255, 255))  # new or faded, but not the deeper blue of a car
PEDESTRIAN = Hazard("pedestrian", (540, 385, 740, 470), JEANS, patience=6)  # they cross within 5 s
CROSSWALKS = (5, 13)  # the counts of the lines just before them


# ---- Following the truck ----

TYRES = ((0, 0, 0), (179, 255, 28))  # black, whatever the colour of the truck
TRUCK = Hazard("truck", (500, 400, 780, 500), TYRES, patience=17)  # its slowest lap takes 16 s
INNER_LOOP = 17  # the count of the line just before it
FOLLOWING_SPEED = 0.25  # m/s; the truck never goes slower than 0.3


# ---- Reading plates ----


class PlateVotes:
    """Reads plates with the CNN. Each frame votes, and a nearer or surer look has more weight."""

    def __init__(self, stalls: tuple[int, ...]) -> None:
        self.reader = PlateReader()
        self.stalls = stalls
        self.votes: dict[int, dict[str, float]] = {stall: {} for stall in stalls}
        self.in_view: tuple[np.ndarray, dict[str, float]] | None = None  # a panel and its votes

    def report(self, image: np.ndarray) -> tuple[int, str] | None:
        """The stall of the nearest panel in view and its likeliest plate so far, or None."""
        self.in_view = None
        readings = self.reader.guess(image, self.stalls, thorough=False)
        if not readings:
            return None
        nearest = readings[0]
        assert nearest.stall is not None and nearest.corners is not None  # every panel has both
        height = np.ptp(nearest.corners[:, 1]) / 100  # hundreds of pixels
        weight = nearest.confidence * float(height) ** 4  # one close look outweighs many far ones
        votes = self.votes[nearest.stall]
        votes[nearest.text] = votes.get(nearest.text, 0) + weight
        self.in_view = (nearest.corners, votes)
        return nearest.stall, max(votes, key=lambda text: votes[text])

    def draw(self, sketch: Sketch) -> None:
        """Outline the panel in view, and list the votes for its plate."""
        if self.in_view:
            corners, votes = self.in_view
            sketch.line(corners, closed=True)
            for text, weight in votes.items():
                sketch.text(f"{text}: {weight:.1f} votes")


class TextbookAgent(Agent):
    """Laps the outer loop, and then follows the truck round the inner one."""

    def reset(self, briefing: Briefing) -> None:
        self.follower = EdgeFollower(briefing.frame_time)
        self.lines = LineCounter()
        self.throttle = Throttle(briefing.frame_time)
        self.wait: Wait | None = None
        self.plates = PlateVotes(briefing.stalls)

    def act(self, observation: Observation) -> Command:
        self.image, time = observation["camera"], float(observation["time"])
        has_passed_line = self.lines.update(self.image)
        if has_passed_line and self.lines.count in CROSSWALKS:
            self.wait = Wait(PEDESTRIAN, time)
        if has_passed_line and self.lines.count == INNER_LOOP:
            self.wait = Wait(TRUCK, time)
        is_still = self.throttle.speed == 0  # until then, things cross the box as the robot moves
        if self.wait and is_still and self.wait.is_over(self.image, time):
            self.wait = None

        speed = self.throttle.towards(self.safe_speed())
        turn = self.follower.steer(self.image, edge_to_follow(self.lines.count))
        turn *= speed / SPEED  # the same curve at any speed
        report = self.plates.report(self.image)
        return Command(speed, turn, report, finished=self.lines.count == FINISH)

    def safe_speed(self) -> float:
        """The m/s to drive at: none during a wait, and less while the truck is close ahead."""
        if self.wait:
            return 0
        if self.lines.count >= INNER_LOOP and TRUCK.is_ahead(self.image):
            return FOLLOWING_SPEED
        return SPEED

    def draw(self, sketch: Sketch) -> None:
        self.follower.draw(sketch)
        self.lines.draw(sketch)
        self.plates.draw(sketch)
        if self.lines.count >= INNER_LOOP:
            TRUCK.draw(sketch, self.image)
        elif self.wait:
            PEDESTRIAN.draw(sketch, self.image)
