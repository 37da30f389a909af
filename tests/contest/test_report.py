import shlex
import shutil
from pathlib import Path

import msgspec
import pytest

from platepatrol.contest.evaluation.leaderboard import rank
from platepatrol.contest.evaluation.records import Record
from platepatrol.contest.evaluation.report import write_report
from platepatrol.envs.tasks.scoresheet import Event, EventKind, StallScore

STORED = Path(__file__).parents[1] / "stored" / "evaluation-1"
SAMPLE = msgspec.json.decode((STORED / "results.jsonl").read_text().splitlines()[0], type=Record)
HOSTILE = "<img src=x onerror=\"document.title=1\"> & 'é'"


def standings_of(agents, **changes):
    records = {
        (name, seed): msgspec.structs.replace(
            SAMPLE, agent=name, seed=seed, score=score, time=time, division=division, **changes
        )
        for name, (division, time, scores) in agents.items()
        for seed, score in enumerate(scores)
    }
    return rank(records, range(max(len(scores) for _, _, scores in agents.values())))


def test_rank_is_by_score_then_time_within_a_division():
    standings = standings_of(
        {
            "slow": ("camera", 30, [57, 57]),
            "fast": ("camera", 20, [57, 57]),
            "poor": ("camera", 10, [57, 47]),
            "big": ("open", 50, [0, 0]),
            "cheat": ("unranked", 5, [57, 57]),
            "partial": ("camera", 5, [57]),
        }
    )
    assert [(s.agent, s.rank) for s in standings] == [
        ("fast", 1),
        ("slow", 2),
        ("poor", 3),
        ("big", 1),
        ("cheat", None),
    ]
    assert (standings[2].score, standings[2].perfect_share) == (52, 0.5)


def test_the_interval_is_that_of_the_mean():
    (standing,) = standings_of({"coin": ("camera", 1, [0, 10] * 200)})
    assert standing.interval == pytest.approx((5 - 1.96 * 0.25, 5 + 1.96 * 0.25), abs=0.04)


def test_the_report_works_offline_in_a_browser(page, tmp_path):
    folder = shutil.copytree(STORED, tmp_path / "my results")
    standings = standings_of(
        {HOSTILE: ("camera", 20, [41, 31]), "other": ("open", 30, [5, 57])},
        stalls=[
            StallScore(n, "AB18", *(("AB13", 0) if n == 3 else ("AB18", 6))) for n in range(1, 9)
        ],
        penalties=[Event(2.0, EventKind.PEDESTRIAN, -10, "Touched pedestrian 1", 1.24, 0.62)],
    )
    write_report(standings, "the classic track", folder, tmp_path / "report.html")
    requests, problems = [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("console", lambda message: problems.append(message.text))
    page.goto((tmp_path / "report.html").as_uri())
    assert (len(requests), problems, page.title()) == (1, [], "Plate Patrol report")
    assert page.locator("#leaderboard a").all_inner_texts() == [HOSTILE, "other"]
    assert page.locator(".plot circle").count() == 6

    page.locator("#leaderboard a").first.click()
    section = page.locator("section:target")
    assert section.locator(".misread").inner_text() == "8 as 3 \N{MULTIPLICATION SIGN}2"
    assert section.locator("polyline").count() == 2
    area, mark = (section.locator(name).bounding_box() for name in (".map", "circle.pedestrian"))
    across, down = (
        (mark[a] + mark[size] / 2 - area[a]) / area[size]
        for a, size in (("x", "width"), ("y", "height"))
    )
    assert (across, down) == pytest.approx((0.9, 0.3), abs=0.01)
    assert "seed 1" in section.locator(".episode").first.inner_text()
    assert shlex.split(section.locator(".command").first.inner_text()) == [
        "platepatrol",
        "replay",
        str(folder / SAMPLE.replay),
    ]
    page.set_viewport_size({"width": 400, "height": 800})
    assert page.evaluate("document.documentElement.scrollWidth") <= 400
