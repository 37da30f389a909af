"""Reading the JSON that this package saves. Every format has a `version` at its top."""

from pathlib import Path
from typing import TypeVar

import msgspec

from platepatrol.errors import InputError

MAX_BYTES = 50_000_000

Shape = TypeVar("Shape")


def decode_versioned(
    text: str | bytes, shape: type[Shape], version: int, path: Path | str, if_bad: str
) -> Shape:
    """`if_bad` follows the path in the message for anything else, and gives the remedy."""
    try:
        fields = msgspec.json.decode(text)
        if fields["version"] <= version:
            return msgspec.convert(fields, shape)
    except (ValueError, LookupError, TypeError):
        raise InputError(f"{path} {if_bad}") from None
    raise InputError(f"{path} is from a newer Plate Patrol. Upgrade to open it.")


def read_versioned(path: Path, shape: type[Shape], version: int, if_bad: str) -> Shape:
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path} {if_bad}")
    return decode_versioned(
        path.read_text("utf-8-sig", errors="replace"), shape, version, path, if_bad
    )
