"""`platepatrol collect`."""

from functools import partial
from pathlib import Path

import click

from platepatrol.cli import options
from platepatrol.cli.terminal import print_json, progress_bar, resumable, say


@click.command()
@click.argument("kind", type=click.Choice(["objects", "plates", "scenes"], case_sensitive=False))
@click.option(
    "--count", type=int, default=400, metavar="N", help="Samples in all, with any that are there."
)
@options.seed("the samples, down to the last byte")
@click.option(
    "--out",
    type=options.PATH,
    required=True,
    metavar="DIR",
    help="The folder to fill, or to go on with.",
)
@options.size("640x480 for objects, else 1280x720")
@click.option(
    "--track",
    metavar="NAME|FILE",
    show_default="meadow for objects, else classic",
    help="Where to collect.",
)
@options.conditions
@options.renderer
@options.jobs
@options.scheduler
@options.as_json
def collect(
    kind: str,
    count: int,
    seed: int,
    out: Path,
    size: tuple[int, int] | None,
    track: str | None,
    conditions: str,
    renderer: str,
    jobs: int | None,
    scheduler: str | None,
    as_json: bool,
) -> None:
    """Collect a labelled dataset, without a window.

    \b
    objects  snapshots in train, test and validation, for `train objects`
    plates   plates and their characters, for `train plates`
    scenes   driving frames with COCO and YOLO labels, depth, pose and command
    """
    from platepatrol.cli.tables import print_counts
    from platepatrol.datasets.collecting import listings, running
    from platepatrol.support.parallel import Workers

    with resumable(out), progress_bar() as progress:
        counts = running.collect(
            kind,
            count,
            out,
            seed=seed,
            size=size,
            renderer=renderer,
            track=track,
            conditions=conditions,
            workers=Workers(jobs=jobs, scheduler=scheduler),
            progress=partial(progress, "Samples"),
            notice=say,
        )
    sheet = click.format_filename(out / listings.CONTACT_SHEET)
    if as_json:
        plain = {group: dict(classes) for group, classes in counts.items()}
        print_json({"counts": plain, "contact_sheet": sheet})
    else:
        print_counts(counts)
        say(f"Have a look at {sheet}.")
