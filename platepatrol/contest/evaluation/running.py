"""An evaluation from start to finish: what is missing is played, and the standings are written."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import closing
from dataclasses import replace
from os import PathLike
from pathlib import Path

import msgspec

from platepatrol.contest.entrants.naming import resolve_all
from platepatrol.contest.entrants.packing import pack
from platepatrol.contest.evaluation.grades import write_grades
from platepatrol.contest.evaluation.leaderboard import Standing, rank
from platepatrol.contest.evaluation.report import write_report
from platepatrol.contest.evaluation.seeds import RandomSeeds
from platepatrol.contest.evaluation.store import GRADES, REPORT, Store, Terms
from platepatrol.contest.evaluation.suites import Suite
from platepatrol.contest.evaluation.worker import Task, end_hosts, play
from platepatrol.contest.settings import Limits, Settings
from platepatrol.envs import rules
from platepatrol.envs.conditions import CLEAR, Conditions
from platepatrol.envs.render.renderers import check_renderer
from platepatrol.envs.seeding import checked_seed
from platepatrol.envs.tracks import open_source
from platepatrol.errors import InputError
from platepatrol.parallel import Workers, share_out


def evaluate(
    agents: Sequence[str],
    seeds: Iterable[int] | RandomSeeds | Suite,
    out: str | PathLike[str],
    *,
    settings: Settings = Settings(),  # noqa: B008 - it is frozen
    limits: Limits = Limits(),  # noqa: B008
    workers: Workers = Workers(),  # noqa: B008
    progress: Callable[[int, int], None] = lambda done, total: None,
    notice: Callable[[str], None] = lambda text: None,
) -> list[Standing]:
    """Rank agents, named as on the command line, with any in `out` that have run these seeds.

    A suite brings its own seeds, tracks and conditions.
    """
    if settings.is_practice:
        raise InputError(
            "An evaluation ranks agents, so it has the track's own start and its traffic."
        )
    check_renderer(settings.renderer)
    track, conditions = open_source(settings.track), str(Conditions.parse(settings.conditions))
    settings = Settings(renderer=settings.renderer, track=track, conditions=conditions)
    course = f"the {track.name} track" + (f", in {conditions}" if conditions != CLEAR else "")
    terms = Terms(rules.VERSION, settings.renderer, track.text, conditions, limits)
    settings_by_seed: dict[int, Settings] = {}
    if isinstance(seeds, Suite):
        if (track.name, conditions) != (Settings.track, Settings.conditions):
            raise InputError("A suite has its own tracks and conditions. Leave those out.")
        course, terms = str(seeds), msgspec.structs.replace(terms, track=str(seeds))
        for seed, (name, weather) in seeds.episodes.items():
            settings_by_seed[seed] = replace(settings, track=name, conditions=weather)
        seeds = list(settings_by_seed)
    teams = [e.folder.resolve() for e in resolve_all(agents) if e.folder and e.owns_folder]
    if Path(out).resolve() in teams:  # before anything is written
        raise InputError(f"{out} is an agent's own folder. Choose another --out.")
    with Store(Path(out), terms) as store:
        chosen = (
            store.draw_seeds(seeds)
            if isinstance(seeds, RandomSeeds)
            else list(dict.fromkeys(map(checked_seed, seeds)))
        )
        packages = [pack(entrant, store.archives) for entrant in store.enrol(agents)]
        for package in packages:
            if count := store.supersede(package):
                notice(
                    f"{package.entrant.name} has changed, so it runs again; "
                    f"its {count} earlier results are set aside."
                )
        tasks = [
            Task(package, seed, settings_by_seed.get(seed, settings), limits)
            for package in packages
            for seed in chosen
            if (package.entrant.name, seed) not in store.records
        ]
        total = len(packages) * len(chosen)
        progress(total - len(tasks), total)
        if tasks:
            notice(
                f"Playing {len(tasks):,} of {total:,} episodes. "
                "A first run also compiles the simulator, for about 15 s."
            )
            calls = ((task, task.package.parcel_in(store.archives)) for task in tasks)
            with closing(share_out(play, calls, workers, clear_up=end_hosts)) as outcomes:
                for done, outcome in enumerate(outcomes, total - len(tasks) + 1):
                    store.add(outcome)
                    progress(done, total)
        store.tidy()
        standings = rank(store.records, chosen)
        if others := sorted({agent for agent, _ in store.records} - {s.agent for s in standings}):
            notice(
                f"Left out, as they have not run all of these seeds: {', '.join(others)}. "
                "Their results are kept."
            )
        write_grades(standings, store.folder / GRADES)
        write_report(standings, course, store.folder, store.folder / REPORT)
        return standings
