"""The themes that have names."""

from dataclasses import replace

from platepatrol.core.errors import InputError
from platepatrol.envs.engine.theme import CUSTOM, Dome, Paintwork, Theme
from platepatrol.envs.worlds.gazebo import cars, mural, person, pickup, trees
from platepatrol.envs.worlds.props import forest, pedestrian, vehicles

CLASSIC = Theme(
    name="classic",
    colours={
        "horizon": (188, 208, 236),
        "zenith": (72, 112, 196),
        "grass": (28, 140, 68),
        "road": (84, 84, 84),
        "lines": (255, 255, 255),
        "markers": (107, 119, 111),
        "stop_bars": (255, 0, 0),
        "cars": (0, 0, 255),
        "trucks": vehicles.TRUCK_CREAM,
        "jeans": pedestrian.JEANS,
        "bark": (124, 84, 50),
        "needles": (40, 122, 78),
    },
    sun=(0.485, -0.098, 0.869),  # which gives the cars and their panels their published shades
    contrast=0.24,
)
"""The competition's look."""

GAZEBO = replace(
    CLASSIC,
    name="gazebo",
    colours={
        **CLASSIC.colours,
        "horizon": (188, 201, 227),
        "low_sky": (133, 150, 208),
        "high_sky": (101, 117, 179),
        "zenith": (70, 86, 145),
        "markers": (119, 141, 127),
        "bend_markers": (109, 114, 110),
        "inner_markers": (76, 96, 82),
        "worn_markers": (77, 105, 87),
        "trucks": (170, 170, 170),
        "jeans": (51, 90, 132),
        "bark": (77, 65, 53),
        "needles": (85, 121, 59),
        "leaves": (77, 101, 55),
    },
    dome=Dome(((0.3, "low_sky"), (0.55, "high_sky")), lean=0.15),
    noise=0.007,
    panel_proud=0.005,
    plate_band=cars.STRIP_ROWS,
    paintwork=Paintwork(
        soft_edge=0.0044, marker_width=0.0027, stop_bar_gap=0.01, is_sharp_far_off=False
    ),
    drawings={
        forest.Wall: mural.wall,
        forest.Tree: trees.small_tree,
        forest.Oak: trees.oak,
        forest.Fir: trees.fir,
        forest.Elm: trees.elm,
        pedestrian.Pedestrian: person.pedestrian,
        vehicles.ParkedCar: cars.parked_car,
        vehicles.RedCar: cars.red_car,
        vehicles.Truck: pickup.truck,
    },
)
"""The look of the original competition, as measured in Gazebo."""

THEMES = {theme.name: theme for theme in (CLASSIC, GAZEBO)}


def load_theme(name: str | Theme = "classic") -> Theme:
    """The theme with a name. A `Theme` that differs from the one whose name it has is renamed."""
    if isinstance(name, Theme):
        shipped = THEMES.get(name.name, name)
        is_unaltered = name == shipped and name.textures == shipped.textures
        return name if is_unaltered else replace(name, name=CUSTOM)
    if theme := THEMES.get(str(name).strip().lower()):
        return theme
    raise InputError(f"No theme {name!r}. Use {', '.join(THEMES)}, or a Theme.")


def shipped_name(theme: str | Theme) -> str:
    """The name by which results and collections keep a theme, so that they can draw it again."""
    if (name := load_theme(theme).name) not in THEMES:
        raise InputError(
            f"Saved work keeps only a theme's name, so give one of {', '.join(THEMES)}. "
            "A Theme of your own is for `gymnasium.make`."
        )
    return name
