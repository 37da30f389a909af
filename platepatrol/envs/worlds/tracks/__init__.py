"""Where tracks come from: the package, a user's file, or a generator."""

import re
from os import PathLike
from pathlib import Path

from platepatrol import assets
from platepatrol.core.errors import InputError
from platepatrol.envs.engine.seeding import EpisodeSeeds
from platepatrol.envs.worlds.tracks.file import parse_track, read_track
from platepatrol.envs.worlds.tracks.generator import GENERATED, TownGenerator
from platepatrol.envs.worlds.tracks.track import Track

__all__ = [
    "TownGenerator",
    "Track",
    "TrackName",
    "TrackSource",
    "load_track",
    "open_source",
    "parse_source",
]

TrackSource = Track | TownGenerator
TrackName = str | PathLike[str] | TrackSource


def open_source(name: TrackName) -> TrackSource:
    """The track or generator that a name gives: `classic`, `plain`, `generated:9x9` or a path."""
    if isinstance(name, TrackSource):
        return name
    if not isinstance(name, str | PathLike):
        raise InputError(f"A track is a name or a path, not {name!r}.")
    plain = name.strip().lower() if isinstance(name, str) else ""
    if re.fullmatch(f"{GENERATED}(:.*)?", plain):
        return TownGenerator.named(plain)
    shipped = {path.stem: path for path in sorted(assets.TRACKS.glob("*.toml"))}
    path = shipped.get(plain, Path(name))
    if not path.is_file():
        raise InputError(
            f"No track '{name}'. Use {', '.join(shipped)}, {GENERATED}, {GENERATED}:9x9 "
            "or a track file's path."
        )
    return read_track(path)


def parse_source(text: str) -> TrackSource:
    """The track or generator that has this `text`, which is what saved work keeps of it."""
    return TownGenerator.named(text) if text.startswith(GENERATED + ":") else parse_track(text)


def load_track(name: TrackName, seed: int = 0) -> Track:
    """The track with a name or a path. For a generated town, it is that of the episode's seed."""
    return open_source(name).sample(EpisodeSeeds.of(seed).town)
