"""The model file: a LiteRT flatbuffer with a zip appended, which is how LiteRT carries labels."""

import io
import zipfile
import zlib
from pathlib import Path
from typing import Annotated

import msgspec

from platepatrol.core.errors import InputError
from platepatrol.perception.detection.cnn.decoding import BOX_CHANNELS
from platepatrol.perception.detection.cnn.pyramid import ALIGNMENT
from platepatrol.perception.litert import read_model
from platepatrol.support.formats import MAX_BYTES, decode_versioned

FORMAT_VERSION = 1
INPUT_NAME = "detector_band"
CARD_NAME = "detector.json"
NOT_A_DETECTOR = "is not a detector's model. Make one with `platepatrol train detector`."


class Card(msgspec.Struct, frozen=True):
    """What there is to know of a network besides its weights."""

    classes: tuple[str, ...]
    band_rows: Annotated[int, msgspec.Meta(gt=0, multiple_of=ALIGNMENT)]
    version: int = FORMAT_VERSION


def with_card(network: bytes, card: Card) -> bytes:
    file = io.BytesIO(network)
    with zipfile.ZipFile(file, "a") as archive:
        archive.writestr(zipfile.ZipInfo(CARD_NAME), msgspec.json.encode(card))  # with no date
    return file.getvalue()


def open_model(path: Path) -> tuple[bytes, Card]:
    model, channels = read_model(path, INPUT_NAME, NOT_A_DETECTOR)
    try:
        with zipfile.ZipFile(io.BytesIO(model)) as archive, archive.open(CARD_NAME) as file:
            text = file.read(MAX_BYTES)
    except (zipfile.BadZipFile, zlib.error, KeyError):
        raise InputError(f"{path} {NOT_A_DETECTOR}") from None
    card = decode_versioned(text, Card, FORMAT_VERSION, path, NOT_A_DETECTOR)
    if channels != BOX_CHANNELS + len(card.classes):
        raise InputError(f"{path} {NOT_A_DETECTOR}")
    return model, card
