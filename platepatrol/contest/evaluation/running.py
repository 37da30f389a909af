"""An evaluation from start to finish: what is missing is played, and the standings are written."""

import shlex
from collections.abc import Callable, Iterable, Sequence
from contextlib import closing
from os import PathLike
from pathlib import Path

from platepatrol.contest.entrants.agent_files import Submission, fingerprint_of, pack
from platepatrol.contest.entrants.loading import resolve
from platepatrol.contest.evaluation.leaderboard import Standing, rank, write_grades
from platepatrol.contest.evaluation.records import MachineFailure, Record, Terms
from platepatrol.contest.evaluation.report import write_report
from platepatrol.contest.evaluation.seeds import RandomSeeds, Suite
from platepatrol.contest.evaluation.store import GRADES, REPORT, Store
from platepatrol.contest.evaluation.worker import Job, end_hosts, play
from platepatrol.contest.settings import Limits, Settings
from platepatrol.core.errors import InputError
from platepatrol.envs.engine.seeding import checked_seed
from platepatrol.support.parallel import TRIES, Workers, parallel_map

Notice = Callable[[str], None]


def evaluate(
    agents: Sequence[str],
    seeds: Iterable[int] | RandomSeeds | Suite | None = None,
    out: str | PathLike[str] = "results",
    *,
    settings: Settings = Settings(),  # noqa: B008 - it is frozen
    limits: Limits = Limits(),  # noqa: B008
    workers: Workers = Workers(),  # noqa: B008
    progress: Callable[[int, int], None] = lambda done, total: None,
    notice: Notice = lambda text: None,
) -> list[Standing]:
    """Rank agents, named as on the command line, with any in `out` that have run these seeds.

    Without `seeds`, it uses the secret ones that `out` has recorded, or else samples new ones. A
    suite brings its own seeds, tracks and conditions.
    """
    terms = Terms.of(settings, limits, seeds if isinstance(seeds, Suite) else None)
    teams = [e.folder.resolve() for e in map(resolve, agents) if e.folder and e.owns_folder]
    if Path(out).resolve() in teams:  # before anything is written
        raise InputError(f"{out} is an agent's own folder. Choose another --out.")
    with Store(Path(out), terms) as store:
        if seeds is None or isinstance(seeds, RandomSeeds):
            chosen = store.sample_seeds(seeds)
        else:
            listed = seeds.episodes if isinstance(seeds, Suite) else seeds
            chosen = list(dict.fromkeys(map(checked_seed, listed)))
        if store.is_closed:
            _check_complete(store, agents, chosen)
            return _publish(store, chosen, notice)
        submissions = [pack(entrant, store.archives) for entrant in store.enrol(agents)]
        store.begin(chosen, [r for s in submissions for r in _outdated(store, s, chosen, notice)])
        failures = _play_missing(store, submissions, chosen, workers, progress, notice)
        standings = _publish(store, chosen, notice)
        if failures:
            first, count = failures[0], len(failures)
            raise InputError(
                f"{count:,} episode{'s' * (count > 1)} could not be played in {TRIES} tries. "
                f"For {first.agent}, {first.reason}. That counts against nobody, and the rest are "
                "saved. Mend it, and run the command again."
            )
        return standings


def reopen(out: str | PathLike[str], notice: Notice = lambda text: None) -> list[Standing]:
    """Return an evaluation's leaderboard, under any rules, and rewrite its report and grades."""
    with Store(Path(out)) as store:
        return _publish(store, store.latest_seeds(), notice)


def _check_complete(store: Store, agents: Sequence[str], seeds: list[int]) -> None:
    """Raise unless a folder under earlier rules has every result that is asked for."""
    for entrant in store.enrol(agents):
        records = [store.records.get((entrant.name, seed)) for seed in seeds]
        wanted = fingerprint_of(entrant), store.terms.limits
        if not all(record and (record.fingerprint, record.limits) == wanted for record in records):
            raise InputError(
                f"{store.folder} holds results under version {store.terms.rules_version} of the "
                "rules, so none can be added. Choose another --out, or see them with: "
                f"platepatrol report {shlex.quote(str(store.folder))}"
            )


def _outdated(
    store: Store, submission: Submission, seeds: list[int], notice: Notice
) -> list[Record]:
    """The agent's results that have to be played again."""
    name = submission.entrant.name
    own = [record for record in store.records.values() if record.agent == name]
    if own and own[0].fingerprint != submission.fingerprint:
        notice(
            f"{name} has changed, so it runs again; its {len(own)} earlier results are set aside."
        )
        return own
    asked, limits = set(seeds), store.terms.limits
    return [r for r in own if r.seed in asked and (r.failed_to_load or r.was_cut_short(limits))]


def _play_missing(
    store: Store,
    submissions: list[Submission],
    seeds: list[int],
    workers: Workers,
    progress: Callable[[int, int], None],
    notice: Notice,
) -> list[MachineFailure]:
    """Play the episodes that have no result yet, and return those that the machine spoiled."""
    jobs = [
        Job(submission, seed, store.terms.settings_for(seed), store.terms.limits)
        for submission in submissions
        for seed in seeds
        if (submission.entrant.name, seed) not in store.records
    ]
    total, failures = len(submissions) * len(seeds), list[MachineFailure]()
    progress(total - len(jobs), total)
    if not jobs:
        return failures
    notice(
        f"Playing {len(jobs):,} of {total:,} episodes. "
        "A first run also compiles the simulator, for about 15 s."
    )
    calls = ((job, job.submission.archive_in(store.archives)) for job in jobs)
    with closing(parallel_map(play, calls, workers, cleanup=end_hosts)) as outcomes:
        for done, outcome in enumerate(outcomes, total - len(jobs) + 1):
            if isinstance(outcome, MachineFailure):
                failures.append(outcome)
            else:
                store.add(outcome)
            progress(done, total)
    store.tidy()
    return failures


def _publish(store: Store, seeds: list[int], notice: Notice) -> list[Standing]:
    """Rank the agents that have a result for every seed, and write the grades and the report."""
    limits = store.terms.limits
    valid = {key: r for key, r in store.records.items() if not r.was_cut_short(limits)}
    standings = rank(valid, seeds, store.secret_seeds)
    absent = {agent for agent, _ in store.records} - {standing.agent for standing in standings}
    incomplete = {a for a in absent if any((a, seed) not in store.records for seed in seeds)}
    for agents, reason in (
        (incomplete, "have not run all of these seeds"),
        (absent - incomplete, "hit a limit that is now higher, and must be named to run again"),
    ):
        if agents:
            names = ", ".join(sorted(agents))
            notice(f"Left out, as they {reason}: {names}. Their results are kept.")
    write_grades(standings, store.folder / GRADES)
    write_report(standings, store.terms.course, store.folder, store.folder / REPORT)
    return standings
