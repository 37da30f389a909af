"""What a plate says, and where things are on a car's panel."""

import re
import string

DIGITS = string.digits
LETTERS = string.ascii_uppercase
ALPHABET = DIGITS + LETTERS
PLATE_SLOTS = (LETTERS, LETTERS, DIGITS, DIGITS)

PANEL_WIDTH = 0.06
PANEL_HEIGHT = 0.08

# The rest are fractions of the panel's width or height, measured from its top left corner.
PLATE_BAND = (2 / 3, 5 / 6)
PLATE_PITCH = 1 / 6
PLATE_COLUMNS = (1 / 6, 2 / 6, 4 / 6, 5 / 6)
PLATE_ROW = 0.755
PLATE_CAPITAL = 0.0062 / PANEL_HEIGHT
STALL_LAYOUTS = {1: ((0.28, 0.74), 0.44), 2: ((0.19, 0.5, 0.81), 0.3)}
"""For a stall's number of digits: where the "P" and each digit stand, and their pitch."""
STALL_ROW = 0.5
STALL_CAPITAL = 0.17


def tidy_plate(text: str) -> str:
    """A plate's text in capitals and with no spaces, which is how plates are compared."""
    return "".join(text.split()).upper()


def is_plate(text: str) -> bool:
    """Whether a text is two capitals and two digits, as the town's plates are."""
    return re.fullmatch("[A-Z]{2}[0-9]{2}", text) is not None
