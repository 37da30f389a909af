"""The commands that make labelled datasets: `collect` and `snapshot`."""

from functools import partial
from pathlib import Path
from typing import Any

import click

from platepatrol import assets
from platepatrol.cli import options
from platepatrol.cli.terminal import compiling_announced, print_json, progress_bar, resumable, say


@click.command()
@click.argument("kind", type=click.Choice(["objects", "plates", "scenes"], case_sensitive=False))
@options.value("--count", int, "N", "Samples in all, with any that are there.", default=400)
@options.seed("the samples, down to the last byte")
@options.path("--out", "DIR", "The folder to fill, or to go on with.", required=True)
@options.size("640x480 for objects, else 1280x720")
@options.named("--track", "Where to collect.", show_default="meadow for objects, else classic")
@options.conditions
@options.named(
    "--robot", "Whose camera to use.", show_default="none for objects, else the track's own"
)
@options.latency
@options.theme
@options.renderer
@options.jobs
@options.scheduler
@options.as_json
def collect(out: Path, jobs: int | None, scheduler: str | None, as_json: bool, **plan: Any) -> None:
    """Collect a labelled dataset, without a window.

    \b
    objects  snapshots in train, test and validation, for `train objects`
    plates   plates and their characters, for `train plates`
    scenes   driving frames with COCO and YOLO labels, depth, pose and command
    """
    from platepatrol.cli.tables import print_counts
    from platepatrol.datasets.collecting import listings, running
    from platepatrol.support.parallel import Workers

    workers = Workers(jobs=jobs, scheduler=scheduler)
    with resumable(out), progress_bar() as progress:
        counts = running.collect(
            out=out, workers=workers, progress=partial(progress, "Samples"), notice=say, **plan
        )
    sheet = click.format_filename(out / listings.CONTACT_SHEET)
    if as_json:
        plain = {group: dict(classes) for group, classes in counts.items()}
        print_json({"counts": plain, "contact_sheet": sheet})
    else:
        print_counts(counts)
        say(f"Have a look at {sheet}.")


@click.command()
@options.path("--out", "DIR", "Where the pictures are filed.", required=True)
@options.named("--track", "meadow, classic, generated or a track file.", default="meadow")
@options.count("--seed", 0, None, "Decides the worlds.", show_default="a new one")
@options.size("640x480")
@options.conditions
@options.renderer
@options.model("objects")
@options.features
@options.classifier
@options.classifier_data
def snapshot(
    out: Path,
    track: str,
    seed: int | None,
    size: tuple[int, int] | None,
    conditions: str,
    renderer: str,
    model: Path | None,
    features: Path | None,
    classifier: Path | None,
    data: Path | None,
) -> None:
    """Walk through a world in a window, and take labelled pictures."""
    from platepatrol.cli.tables import print_counts
    from platepatrol.datasets.objects.training import open_classifier
    from platepatrol.datasets.snapshots.album import SPLITS, Album
    from platepatrol.datasets.snapshots.walk import Walk
    from platepatrol.envs.tasks.snapshot.task import CAMERA_SIZE, SnapshotEnv
    from platepatrol.envs.worlds.meadow import MEADOW
    from platepatrol.viewer.window import open_window

    options.check_one_classifier(classifier, model=model, features=features, data=data)
    album = Album(out)
    shipped = assets.MEADOW_MODEL if track == MEADOW else assets.TOWN_MODEL
    judge = open_classifier(model or shipped, features, classifier, data, is_edges=False)
    with (
        open_window("To get pictures without one, use `platepatrol collect objects`.") as window,
        SnapshotEnv(size or CAMERA_SIZE, renderer, track, conditions=conditions) as env,
        compiling_announced(),
    ):
        Walk(env, album, judge, seed).run(window)
    print_counts(
        {split: {label: album.counts[split, label] for label in env.labels} for split in SPLITS}
    )
