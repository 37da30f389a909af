"""`platepatrol track`."""

import tomllib
from pathlib import Path

import click

from platepatrol.cli import options
from platepatrol.cli.terminal import compiling_announced, print_json, say
from platepatrol.core.atomic import write_atomically
from platepatrol.support.files import readable


@click.command()
@click.argument("name", default="classic", metavar="[TRACK]")
@options.seed("a generated town")
@options.path("--out", "FILE.png", "Draw it from the air.")
@options.path("--save", "FILE", "Write it as a track file to edit.")
@options.overwrite
@options.as_json
def track(
    name: str, seed: int, out: Path | None, save: Path | None, overwrite: bool, as_json: bool
) -> None:
    """Check a track, and show what is on it.

    TRACK is classic, plain, generated, generated:9x9, or the path of a text map.
    """
    from platepatrol.envs.worlds.tracks import load_track
    from platepatrol.envs.worlds.tracks.file import renamed

    town = load_track(name, seed)
    outputs = (out, [".png"]), (save, [save.suffix.lower()] if save else [])
    options.check_outputs(outputs, filter(Path.is_file, [Path(name)]), overwrite=overwrite)
    counts = {
        "cars": len(town.stalls),
        "crosswalks": len(town.pedestrian_crossings),
        "trucks": len(town.truck_loops),
        "junctions_with_lights": len(town.lights),
        "junctions_with_stop_signs": len(town.stop_signs),
        "cones": sum(entity.label == "cone" for entity in town.entities),
        "own_entities": sum(len(table.places) for table in town.own_entities),
    }
    columns, rows, side = town.grid.columns, town.grid.rows, town.field_side
    text_map = tomllib.loads(town.text).get("map", "")
    if as_json:
        print_json(
            {"track": town.name, "columns": columns, "rows": rows, "map": text_map}
            | {"max_score": town.max_score, "time_limit": town.time_limit}
            | {"stalls": [stall.number for stall in town.stalls]}
            | counts
        )
    else:
        limits = f"{town.max_score} points at most, {town.time_limit:g} s"
        present = ", ".join(f"{kind.replace('_', ' ')} {n}" for kind, n in counts.items() if n)
        size = f"{columns} x {rows} tiles" if columns else f"{side} x {side} m"
        click.echo(f"{text_map}\n{town.name}: {size}, {limits}\n{present.capitalize()}".strip("\n"))
    if save:
        write_atomically(save, renamed(town, readable(save.stem)).encode())
        say(f"Wrote {save}.")
    if out:
        from platepatrol.envs.worlds.tracks.preview import preview
        from platepatrol.perception.images import png_bytes

        with compiling_announced():
            write_atomically(out, png_bytes(preview(town)))
        say(f"Wrote {out}.")
    elif not as_json:
        say("For a picture of it, add --out town.png.")
