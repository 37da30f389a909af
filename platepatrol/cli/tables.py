"""The tables that the commands print: scorecards, leaderboards, counts and classifiers' scores."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from rich import box
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from platepatrol.envs.tasks import rules

if TYPE_CHECKING:
    from platepatrol.contest.evaluation.leaderboard import Standing
    from platepatrol.contest.result import Result
    from platepatrol.datasets.training import Scores
    from platepatrol.envs.tasks.scoresheet import StallScore
    from platepatrol.perception.objects.classifier import NaiveBayesClassifier

_MOST_PENALTIES = 12
_ENDINGS = {
    "finished": "",
    "time_limit": ", the time limit",
    "error": ", the limit, as the agent failed",
    "timeout": ", the limit, as the agent was too slow",
}
_DIVISIONS = {rules.OPEN: "  (open division)", rules.UNRANKED: "  (unranked)"}


def _console() -> Console:
    # Names and messages come from users, and must not be read as markup.
    return Console(markup=False, emoji=False, highlight=False)


def _points(points: int) -> Text:
    return Text(f"{points:+}" if points else "0", "green" if points > 0 else "red")


def _fault(stall: "StallScore") -> str:
    if stall.points:
        return ""
    if stall.guess == stall.truth:
        return "reported before it was seen close up"
    return "wrong" if stall.guess else "not reported"


def print_scorecard(result: "Result") -> None:
    from platepatrol.contest.result import robot_in_words
    from platepatrol.envs.worlds.tracks.track import LAP_POINTS

    console = _console()
    points = Column("Points", justify="right")
    table = Table("Stall", "Truth", "Guess", points, "", box=box.SIMPLE_HEAD, pad_edge=False)
    for stall in result.stalls:
        cells = f"P{stall.stall}", stall.truth, stall.guess or "-"
        table.add_row(*cells, _points(stall.points), _fault(stall))
    lap, fault = (LAP_POINTS, "") if result.lap_done else (0, "not completed")
    table.add_row("Lap", "", "", _points(lap), fault)
    if result.max_score:  # a field has no plates and no lap
        console.print(table)

    lost = sum(event.points for event in result.penalties)
    console.print(" Penalties  ", _points(lost) if lost else "none", sep="")
    for event in [*result.penalties[:_MOST_PENALTIES], *result.ignored_reports]:
        console.print(f"  {event.time:5.1f} s {event.points:4}  {event.text}")
    if len(result.penalties) > _MOST_PENALTIES:
        console.print(f"  and {len(result.penalties) - _MOST_PENALTIES} more penalties")
    total = Text(
        f"{result.score}/{result.max_score}", "bold green" if result.is_perfect else "bold"
    )
    console.print(" Total      ", total, _DIVISIONS.get(result.division, ""), sep="")
    console.print(f" Time       {result.time:.1f} s{_ENDINGS[result.status]}")
    if result.distance is not None:
        console.print(f" Distance   {result.distance:.1f} m")
    if robot := robot_in_words(result.robot, result.latency):
        console.print(f" Robot      {robot}")


def print_leaderboard(standings: Sequence["Standing"]) -> None:
    figures = ("Score", "95% CI", "Perfect", "Time", "Penalty", "Think", "Failed")
    table = _figures("Agent", *figures, ranked=True)
    division = rules.CAMERA
    for standing in standings:
        failures = Text(str(standing.failures), "red" if standing.failures else "")
        if not standing.started:
            blanks = [""] * (len(figures) - 3)
            table.add_row("-", standing.agent, "", Text("did not start", "dim"), *blanks, failures)
            continue
        if standing.division != division:
            division = standing.division
            table.add_row("", Text(f"({division})", "dim"))
        table.add_row(
            str(standing.rank or "-"),
            standing.agent,
            Text(f"{standing.score:.1f}", "bold"),
            "{:.1f} to {:.1f}".format(*standing.interval) if standing.interval else "",
            f"{standing.perfect_share:.0%}",
            f"{standing.time:.1f} s",
            f"{standing.penalty_points:.1f}",
            f"{standing.thinking_ms:.1f} ms",
            failures,
        )
    console = _console()
    console.print(table)
    if any(standing.has_public_seeds for standing in standings):
        console.print("These seeds are public, so an agent could have been prepared for them.")
    for standing in standings:
        if failed := next((record for record in standing.records if record.error), None):
            reason = str(failed.error).splitlines()[-1]
            console.print(
                f"{standing.agent} failed on seed {failed.seed}: {reason}", soft_wrap=True
            )


def _figures(first: str, *names: str, ranked: bool = False) -> Table:
    """A column of text, then columns of numbers."""
    columns = [Column("#", justify="right")] if ranked else []
    columns += [Column(first, overflow="fold")]
    columns += [Column(Text(name), justify="right", no_wrap=True) for name in names]
    return Table(*columns, box=box.SIMPLE_HEAD, padding=(0, 1, 0, 0), pad_edge=False)


def print_counts(counts: Mapping[str, Mapping[str, int]]) -> None:
    if len(counts) == 1:
        ((group, classes),) = counts.items()
        _console().print(
            f"{group.capitalize()}:",
            ", ".join(f"{name}\N{NO-BREAK SPACE}({n:,})" for name, n in classes.items()),
        )
        return
    labels = list(next(iter(counts.values())))
    table = _figures("", *labels, "all")
    for group, classes in counts.items():
        table.add_row(
            group, *(f"{classes[label]:,}" for label in labels), f"{sum(classes.values()):,}"
        )
    _console().print(table)


def print_feature_table(classifier: "NaiveBayesClassifier") -> None:
    table = _figures("P(feature | label)", *classifier.labels)
    for feature, chances in zip(
        classifier.features, classifier.feature_probabilities.T, strict=True
    ):
        table.add_row(
            feature.describe(), *(Text(f"{p:.2f}", "bold" if p > 0.5 else "dim") for p in chances)
        )
    _console().print(table)


def print_scores(split: str, scores: "Scores") -> None:
    table = _figures(f"On {split}/", "Precision", "Recall", "F1", "Pictures")
    for n, label in enumerate(scores.labels):
        figures = (f"{figure[n]:.3f}" for figure in (scores.precision, scores.recall, scores.f1))
        table.add_row(label, *figures, str(scores.confusion[n].sum()))
    console = _console()
    console.print(table)
    console.print(
        f" Accuracy {scores.accuracy:.1%}: {scores.confusion.trace()} of {scores.confusion.sum()}\n"
    )
