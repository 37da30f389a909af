"""`platepatrol classify`."""

from pathlib import Path

import click

from platepatrol import assets
from platepatrol.cli import options
from platepatrol.cli.images import Finding, report_on_each
from platepatrol.cli.terminal import stdout_to_stderr

_REASONS = 5
_NO_SUBJECT = "No label: the picture has no subject of a kind that this model knows."


@click.command()
@click.argument("images", nargs=-1, required=True, metavar="IMAGE...")
@options.model("objects")
@options.edges
@click.option("--explain", is_flag=True, help="Show the features that decided each verdict.")
@options.features
@options.classifier
@options.classifier_data
@options.as_json
def classify(
    images: tuple[str, ...],
    model: Path | None,
    edges: bool,
    explain: bool,
    features: Path | None,
    classifier: Path | None,
    data: Path | None,
    as_json: bool,
) -> None:
    """Say what object each snapshot shows, if any."""
    from platepatrol.datasets.snapshots.layout import load_edges
    from platepatrol.datasets.snapshots.training import open_classifier

    options.check_one_classifier(classifier, model=model, features=features, data=data)
    with stdout_to_stderr(as_json):
        judge = open_classifier(
            model or assets.MEADOW_MODEL, features, classifier, data, is_edges=edges
        )

    def look(file: str) -> Finding:
        verdict = judge.explain(*load_edges(file, is_edges=edges))
        label, chances = verdict.label, verdict.probabilities
        fields: dict[str, object] = {"label": label}
        fields["probabilities"] = {name: round(chance, 4) for name, chance in chances.items()}
        text = f"{label} ({chances[label]:.0%})" if label and chances else label or _NO_SUBJECT
        if explain:
            reasons = verdict.reasons[:_REASONS]
            fields["reasons"] = [{"feature": r, "odds": round(odds, 2)} for r, odds in reasons]
            text += "".join(f"\n  x{odds:<6.1f}{reason}" for reason, odds in reasons)
        return fields, text

    report_on_each(images, look, {"label": None}, as_json=as_json)
