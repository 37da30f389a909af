"""`platepatrol evaluate` and `platepatrol report`."""

import sys
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from platepatrol.cli import options
from platepatrol.cli.terminal import print_json, progress_bar, resumable, say
from platepatrol.contest.evaluation.seeds import SUITES, Suite, parse_seeds
from platepatrol.contest.settings import LIMIT_OPTIONS, Limits, Settings
from platepatrol.core.errors import InputError

if TYPE_CHECKING:
    from platepatrol.contest.evaluation.leaderboard import Standing


def _limit(field: str, unit: str, text: str) -> options.Decorator:
    """The option for a field of `Limits`."""

    def checked(context: click.Context, option: click.Parameter, value: float) -> float:
        if not 0 < value <= 1e6:
            raise click.BadParameter("give a number above 0 and up to 1000000.")
        return value

    name, default = LIMIT_OPTIONS[field], getattr(Limits, field)
    return click.option(name, field, default=default, callback=checked, metavar=unit, help=text)


@click.command()
@click.argument("agents", nargs=-1, required=True, metavar="AGENT...")
@click.option(
    "--seeds",
    show_default="20 secret ones, or those that --out has recorded",
    metavar="A:B|random:N",
    help="A:B leaves out B. A list such as 3,5,8 works too.",
)
@options.path("--out", "DIR", "Where results are kept and resumed from.", default="results")
@options.choice(
    "--suite",
    [*SUITES, "all"],
    "Run the benchmark's fixed episodes. By itself, all three, each in a folder under --out.",
    is_flag=False,
    flag_value="all",
)
@options.jobs
@options.scheduler
@options.renderer
@options.track
@options.conditions
@options.robot
@options.latency
@options.theme
@_limit("load_seconds", "SECONDS", "Processor time to load an agent, and for its reset.")
@_limit("act_seconds", "SECONDS", "Processor time for one act.")
@_limit("memory_gb", "GB", "For an agent's processes.")
@_limit("output_mb", "MB", "For what an agent prints in an episode.")
@options.as_json
def evaluate(
    agents: tuple[str, ...],
    seeds: str | None,
    out: Path,
    suite: str | None,
    jobs: int | None,
    scheduler: str | None,
    as_json: bool,
    **terms: Any,
) -> None:
    """Rank agents on the same seeds, and write a report.

    Each AGENT is named as for `run`. Running the same command again does only what is missing.
    Agents run in processes of their own, which contains accidents but not hostile code.
    """
    if sys.platform == "win32":
        raise InputError(
            "evaluate forks a process for each episode, which Windows cannot. Run it under WSL."
        )
    from platepatrol.contest.evaluation import running
    from platepatrol.support.parallel import Workers

    limits = Limits(**{field: terms.pop(field) for field in LIMIT_OPTIONS})
    if suite and seeds is not None:
        raise InputError("A suite has its own seeds. Leave out --seeds.")
    chosen = None if seeds is None else parse_seeds(seeds)
    folders = {name: out / name for name in SUITES} if suite == "all" else {suite or "": out}
    for name, folder in folders.items():
        with resumable(out), progress_bar() as progress:
            standings = running.evaluate(
                agents,
                Suite(name) if name else chosen,
                folder,
                settings=Settings(**terms),
                limits=limits,
                workers=Workers(jobs=jobs, scheduler=scheduler),
                progress=partial(progress, "Episodes"),
                notice=say,
            )
        _print_standings(standings, folder, name, as_json=as_json)


@click.command()
@click.argument("folder", type=options.PATH, default="results")
@options.as_json
def report(folder: Path, as_json: bool) -> None:
    """Print an evaluation's leaderboard again, and rewrite its report.

    It plays nothing, so it also opens results from earlier versions of the rules.
    """
    from platepatrol.contest.evaluation.running import reopen

    _print_standings(reopen(folder, notice=say), folder, as_json=as_json)


def _print_standings(
    standings: "list[Standing]", folder: Path, suite: str = "", *, as_json: bool
) -> None:
    from platepatrol.cli.tables import print_leaderboard
    from platepatrol.contest.evaluation.leaderboard import summary
    from platepatrol.contest.evaluation.store import GRADES, REPORT

    if as_json:
        for standing in standings:
            print_json(summary(standing) | ({"suite": suite} if suite else {}))
    else:
        if suite:
            click.echo(f"\n On {Suite(suite)}:")
        print_leaderboard(standings)
    say(f"See why in {folder / REPORT}. The grades are in {folder / GRADES}.")
