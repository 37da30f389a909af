"""`platepatrol train`, with a subcommand for each model."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from platepatrol.cli import options
from platepatrol.cli.terminal import (
    compiling_announced,
    print_json,
    progress_bar,
    say,
    stdout_to_stderr,
)
from platepatrol.core.errors import InputError
from platepatrol.support.files import check_writable

if TYPE_CHECKING:
    from platepatrol.datasets.vehicles.training import Step

_FIGURES = "objects", "precision", "recall", "mean_average_precision", "average_precision"


@click.group()
def train() -> None:
    """Train a model."""


@train.command()
@click.argument("data", type=options.PATH, required=False)
@options.path("--out", "MODEL", "Its plots are saved beside it.", default="plates.tflite")
@options.count("--count", 500, 2_000_000, "Characters to generate.", default=300_000)
@options.count("--epochs", 1, 1000, "Passes over the characters.", default=10)
@options.training_seed
@options.overwrite
@options.as_json
def plates(data: Path | None, out: Path, as_json: bool, **settings: Any) -> None:
    """Train the CNN that reads characters. This needs the "train" extra.

    It makes its own data. DATA adds yours: images of single characters, in folders named for
    them, such as A/ and 7/.
    """
    from platepatrol.datasets.plates.training import train_plate_reader

    with compiling_announced(), progress_bar() as progress:
        report = train_plate_reader(out, data, progress=progress, **settings)
    if as_json:
        files = {
            k: click.format_filename(v) for k, v in vars(report).items() if isinstance(v, Path)
        }
        print_json(vars(report) | files)
        return
    click.echo(f"Accuracy on held-out generated characters: {report.accuracy:.2%}")
    if report.own_accuracy is not None:
        click.echo(f"Accuracy on the held-out part of {data}: {report.own_accuracy:.2%}")
    click.echo(f"Wrote {report.model}, {report.curves} and {report.confusion}.")


@train.command()
@click.argument("data", type=options.PATH)
@options.path("--out", "MODEL", "Its confusion matrix is saved beside it.", default="objects.json")
@options.edges
@options.flag("--validation", "Also score the hold-out. Do it once, at the end.")
@options.features
@options.classifier
@options.overwrite
@options.as_json
def objects(
    data: Path,
    out: Path,
    edges: bool,
    validation: bool,
    features: Path | None,
    classifier: Path | None,
    overwrite: bool,
    as_json: bool,
) -> None:
    """Train naive Bayes on snapshots.

    DATA holds train/<label>/, and may hold test/ and validation/.
    """
    from platepatrol.cli.tables import print_feature_table, print_scores
    from platepatrol.datasets.objects.training import score, train_classifier, training_pictures
    from platepatrol.datasets.snapshots.album import labelled_pictures
    from platepatrol.datasets.training import plot_confusion
    from platepatrol.perception.objects.classifier import NaiveBayesClassifier

    options.check_one_classifier(classifier, features=features)
    pictures = training_pictures(data)
    known = [label for _, label in pictures]
    splits = {
        split: labelled_pictures(data, split, known)
        for split in ["test", *["validation"] * validation]
    }
    if validation and not splits["validation"]:
        raise InputError(f"{data} has no pictures in validation/<label>/. Leave out --validation.")
    if untaught := sorted({label for split in splits.values() for _, label in split} - set(known)):
        say(
            f"{data} has no training pictures of {', '.join(untaught)}, "
            "so those will all be missed."
        )
    plots = {
        split: out.with_name(f"{out.stem}-{split}-confusion.png")
        for split in splits
        if splits[split]
    }
    outputs = [*([] if classifier else [out]), *plots.values()]
    for path in outputs:
        check_writable(path, overwrite=overwrite)

    with stdout_to_stderr(as_json), progress_bar() as progress:
        trained = train_classifier(
            pictures, is_edges=edges, features=features, own=classifier, progress=progress
        )
        scores = {
            split: score(trained, splits[split], is_edges=edges, progress=progress)
            for split in plots
        }
    if isinstance(trained, NaiveBayesClassifier):
        trained.save(out)
        if not as_json:
            print_feature_table(trained)
    for split, scored in scores.items():
        plot_confusion(scored, plots[split])
        if not as_json:
            print_scores(split, scored)
    if as_json:
        figures = {
            s: vars(x) | {"accuracy": x.accuracy, "confusion": x.confusion.tolist()}
            for s, x in scores.items()
        }
        print_json({"model": None if classifier else click.format_filename(out)} | figures)
    if not splits["test"]:
        say(f"{data} has no pictures in test/, so none were scored there.")
    if outputs:
        say(f"Wrote {', '.join(map(str, outputs))}.")


@train.command()
@click.argument("data", type=options.PATH)
@options.path("--out", "MODEL", default="vehicles.json")
@options.choice(
    "--without",
    ["hog", "texture", "histogram", "bins"],
    "Switch a feature off. May be repeated.",
    multiple=True,
)
@options.flag("--search", "Grid-search the features, then C. Takes minutes.")
@options.flag("--mine", "Train again with the worst false alarms.")
@options.path(
    "--backgrounds", "DIR", "Whole frames with no vehicle in them, to mine too. Implies --mine."
)
@click.option(
    "--horizon",
    type=float,
    metavar="FRACTION",
    show_default="0.57",
    help="The horizon's height in the frames to be searched, as a fraction from the top.",
)
@options.seed("the varied copies")
@options.overwrite
@options.as_json
def vehicles(
    data: Path,
    out: Path,
    without: tuple[str, ...],
    search: bool,
    mine: bool,
    backgrounds: Path | None,
    horizon: float | None,
    seed: int,
    overwrite: bool,
    as_json: bool,
) -> None:
    """Train HOG and a linear SVM to find vehicles in dash-camera frames.

    DATA holds vehicles/ and non-vehicles/, of images cut out as patches.
    """
    check_writable(out, overwrite=overwrite)
    from platepatrol.datasets.vehicles.patches import load_patches
    from platepatrol.datasets.vehicles.training import Settings, train_vehicles
    from platepatrol.perception.images import images_in
    from platepatrol.perception.vehicles import Features, dash_camera_areas

    frames = images_in(backgrounds) if backgrounds else []
    if backgrounds and not frames:
        raise InputError(f"{backgrounds} is not a folder with images in it. Check the path.")
    settings = Settings(
        features=replace(Features(), **dict.fromkeys(without)),
        areas=dash_camera_areas() if horizon is None else dash_camera_areas(horizon),
        search=search,
        mine=mine or bool(frames),
        backgrounds=frames,
        seed=seed,
    )
    with progress_bar() as progress:
        patches = load_patches(data, progress)
        training = train_vehicles(patches, settings, progress)
    training.model.save(out)
    if as_json:
        figures = {"patches": len(patches), "held_out": training.held_out}
        choices = {"features": training.model.features, "C": training.C, "steps": training.steps}
        print_json({"model": click.format_filename(out)} | figures | choices)
        return
    click.echo(f"On the last {training.held_out:,} of {len(patches):,} patches, held out:")
    for step in training.steps:
        click.echo(f"  {_describe(step)}")
    if search:
        chosen = ", ".join(map(str, training.model.features.chosen.values()))
        click.echo(f"Chose {chosen} and C = {training.C}.")
    say(f"Wrote {out}, trained on all the patches.")


def _describe(step: "Step") -> str:
    alarms = "" if step.false_alarms is None else f", {step.false_alarms:,} false windows"
    verdict = {None: "", True: "; it helped, and is kept", False: "; no help, so left out"}
    return (
        f"{step.name}: accuracy {step.accuracy:.2%}, ROC AUC {step.roc_auc:.4f}"
        f"{alarms}{verdict[step.helped]}"
    )


@train.command()
@click.argument("data", type=options.PATH, required=False)
@options.path("--out", "MODEL", "Its curves are saved beside it.", default="detector.tflite")
@options.count("--count", 20, 1_000_000, "Frames to make, without DATA.", default=24_000)
@options.count("--steps", 1, 10_000_000, "Batches of 32 crops.", default=36_000)
@options.training_seed
@options.overwrite
@options.as_json
def detector(data: Path | None, out: Path, as_json: bool, **settings: Any) -> None:
    """Train the CNN that `detect` uses. This needs the "train" extra.

    DATA is from `collect scenes`, or any folder in YOLO's format with a classes.txt. Without it,
    frames are made in new towns, in all conditions.
    """
    from platepatrol.datasets.detector.training import MIN_HEIGHT, train_detector

    with compiling_announced(), progress_bar() as progress:
        report = train_detector(out, data, progress=progress, **settings)
    if report.unlabelled:
        say(f"Images left out for want of a label file: {report.unlabelled:,}.")
    scores = report.scores
    if as_json:
        files = {name: click.format_filename(getattr(report, name)) for name in ("model", "curves")}
        counts = {name: getattr(report, name) for name in ("frames", "held_out", "unlabelled")}
        print_json(files | counts | {name: getattr(scores, name) for name in _FIGURES})
        return
    click.echo(
        f"Trained on {report.frames:,} frames. In {report.held_out:,} held out, "
        f"{scores.objects:,} objects are {MIN_HEIGHT} pixels high or more."
    )
    if scores.objects:
        click.echo(
            f"mAP at IoU 0.5: {scores.mean_average_precision:.3f}; "
            f"precision {scores.precision:.3f}, recall {scores.recall:.3f}"
        )
    for label, precision in scores.average_precision.items():
        click.echo(f"  {precision:.3f}  {label}")
    say(f"Wrote {report.model} and {report.curves}.")


@train.command()
@click.argument("data", type=options.PATH, required=False)
@options.path("--out", "MODEL", "Its confusion matrix is saved beside it.", default="clouds.npz")
@options.count("--worlds", 8, 4000, "Without DATA, worlds to take eight frames from.", default=200)
@options.seed("those worlds")
@options.units
@options.overwrite
@options.as_json
def clouds(
    data: Path | None, out: Path, worlds: int, seed: int, units: str, overwrite: bool, as_json: bool
) -> None:
    """Train the SVM that labels objects in point clouds.

    DATA holds a folder for each label, with a PCD or PLY file for each view of an object, as
    `segment --cut-outs` writes them. Without DATA, it learns the simulator's objects.
    """
    from platepatrol.datasets.clouds import training
    from platepatrol.datasets.training import plot_confusion

    check_writable(out, overwrite=overwrite)
    plot = out.with_name(f"{out.stem}-confusion.png")
    check_writable(plot, overwrite=overwrite)
    with compiling_announced("the fast loops"), progress_bar() as progress:
        if data:
            examples = training.stored_examples(data, units, progress)
        else:
            examples = training.simulated_examples(worlds, seed, progress)
        scores = training.cross_validate(examples, progress)
        training.fit(examples).save(out)
    plot_confusion(scores, plot)
    model = click.format_filename(out)
    if as_json:
        figures = {"accuracy": scores.accuracy, "confusion": scores.confusion.tolist()}
        print_json({"model": model, "labels": scores.labels} | figures)
        return
    for n, label in enumerate(scores.labels[:-1]):
        click.echo(f"{label:16}{scores.confusion[n, n]:6} of {scores.confusion[n].sum()}")
    click.echo(f"Cross-validated accuracy: {scores.accuracy:.2%}")
    click.echo(f"Wrote {model} and {click.format_filename(plot)}.")
