"""The themes that have names."""

from dataclasses import replace

from platepatrol.core.errors import InputError
from platepatrol.envs.engine.theme import Theme

CLASSIC = Theme(
    colours={
        "horizon": (188, 208, 236),
        "zenith": (72, 112, 196),
        "grass": (28, 140, 68),
        "road": (84, 84, 84),
        "lines": (255, 255, 255),
        "markers": (107, 119, 111),
        "stop_bars": (255, 0, 0),
        "cars": (0, 0, 255),
        "trucks": (248, 236, 196),
        "jeans": (44, 104, 178),
        "bark": (124, 84, 50),
        "needles": (40, 122, 78),
    },
    sun=(0.485, -0.098, 0.869),  # which gives the cars and their panels their published shades
    contrast=0.24,
)
"""The competition's look."""
GAZEBO = replace(CLASSIC)

THEMES = {"classic": CLASSIC, "gazebo": GAZEBO}


def load_theme(name: str | Theme = "classic") -> Theme:
    """The theme with a name."""
    if isinstance(name, Theme):
        return name
    if theme := THEMES.get(str(name).strip().lower()):
        return theme
    raise InputError(f"No theme {name!r}. Use {', '.join(THEMES)}, or a Theme.")
