"""Warnings about a team's code, which may go wrong in the same way in every frame."""

import sys
import traceback
from collections import Counter
from collections.abc import Hashable


class Log:
    """Prints a warning the first time, and then a reminder at the 10th, the 100th and so on."""

    def __init__(self) -> None:
        self._counts = Counter[Hashable]()

    def warn(self, text: str, kind: Hashable = None, level: str = "WARN") -> None:
        """Warnings of one `kind` count as the same, whatever their text."""
        self._counts[kind or text] += 1
        count = self._counts[kind or text]
        if count == 1:
            print(f"[{level}] {text}", file=sys.stderr)
        elif str(count).rstrip("0") == "1":
            print(f"[{level}] {count:,} times now: {text.splitlines()[0]}", file=sys.stderr)

    def exception(self, callback: str, error: BaseException, details: str) -> None:
        """Say that a callback has raised."""
        places = [(frame.f_code, line) for frame, line in traceback.walk_tb(error.__traceback__)]
        text = f"bad callback: {callback} raised {type(error).__name__}, and goes on.\n{details}"
        self.warn(text, (type(error), *places), "ERROR")
