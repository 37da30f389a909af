"""Making labelled data, and training on it."""

from collections.abc import Callable
from importlib.util import find_spec

from platepatrol.core.errors import InputError

Progress = Callable[[str, int, int], None]
"""A callback that is told the present stage, the steps done in it, and their number."""


def no_progress(*_: object) -> None:
    """The `Progress` that tells nobody."""


def check_train_extra() -> None:
    if not all(find_spec(name) for name in ("tensorflow", "keras")):
        raise InputError(
            'Training needs the "train" extra. In the checkout, run: pip install ".[train]"'
        )
