"""`platepatrol train objects`."""

from pathlib import Path

import click

from platepatrol.cli import options
from platepatrol.cli.terminal import print_json, progress_bar, say, stdout_to_stderr
from platepatrol.core.errors import InputError
from platepatrol.support.files import check_writable


@click.command()
@click.argument("data", type=options.PATH)
@options.model_out("objects.json", "Its confusion matrix is saved beside it.")
@options.edges
@click.option("--validation", is_flag=True, help="Also score the hold-out. Do it once, at the end.")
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
    from platepatrol.datasets.plots import plot_confusion
    from platepatrol.datasets.snapshots.layout import labelled_pictures
    from platepatrol.datasets.snapshots.training import score, train_classifier, training_pictures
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
        plot_confusion(scored.confusion, scored.labels, plots[split])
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
