import os
import shutil

import cv2
import numpy as np
import pytest

from platepatrol.perception.images import load_image
from tests.helpers import json_lines, platepatrol, python, write_agent


def run_json(folder, *words, **options):
    result = platepatrol("run", *words, "--json", cwd=folder, **options)
    (row,) = json_lines(result.stdout)
    return row


def run_each(folder, agents, **options):
    """`run` for each, in forks of one process, which saves starting Python and numba each time."""
    code = f"""
        import cv2, os, sys
        cv2.setNumThreads(1)  # its threads would not survive the fork
        sys.path.pop(0)
        from platepatrol.cli import main
        from platepatrol.envs.tasks.plates.task import PlatePatrolEnv
        PlatePatrolEnv((8, 8)).reset()
        for agent in {list(agents)!r}:
            if not (child := os.fork()):
                main(["run", agent, "--json"])
            print("exit", os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), file=sys.stderr)
    """
    return python(code, cwd=folder, **options)


def test_the_scorecard(cli):
    result = cli("run")
    lines = [line.split() for line in result.stdout.splitlines()]
    assert result.exit_code == 0
    assert ["P7", "ZR66", "ZR66", "+8"] in lines
    assert ["Total", "57/57"] in lines


def test_a_new_agent_scores_at_once_and_is_never_overwritten(cli, tmp_path):
    assert "platepatrol run 'my agent.py'" in cli("new-agent", "my agent.py").stdout
    assert run_json(tmp_path, "my agent.py", "--no-traffic")["score"] == 41
    (tmp_path / "my agent.py").write_text("my work")
    assert "already exists" in cli("new-agent", "my agent.py").stderr
    assert (tmp_path / "my agent.py").read_text() == "my work"


def test_every_way_of_naming_an_agent(tmp_path):
    write_agent(
        tmp_path / "code/crew/bot.py", "print('noise'); os.write(1, b'from C')", "import os"
    )
    metadata = tmp_path / "code" / "crew-1.0.dist-info"
    metadata.mkdir()
    (metadata / "METADATA").write_text("Name: crew\nVersion: 1.0\n")
    (metadata / "entry_points.txt").write_text(
        "[platepatrol.agents]\ninstalled-bot = crew.bot:Mine\n"
    )
    write_agent(tmp_path / "agents" / "near.py")
    names = (
        "code/crew/bot.py",
        "code/crew/bot.py:Mine",
        "crew.bot:Mine",
        "installed-bot",
        "agents.near:Mine",
    )
    result = run_each(tmp_path, names, env=os.environ | {"PYTHONPATH": str(tmp_path / "code")})
    assert [row["status"] for row in json_lines(result.stdout)] == ["finished"] * len(names)


MISTAKES = [
    ("Mine(Agent)", "Mine", "has no Agent class"),
    ("def act", "def akt", "Mine has no `act` method"),
    ("return Command(0.1,", "return dict(speed=0.1,", "`act` returned dict, not a Command"),
    ("0.1", "float('nan')", "speed must be one finite number, not nan. (FILE, line 7)"),
    ("(32, 18)", "(32,)", "camera_size must be"),
    ("(32, 18)", "(32, 18); sensors = ['sonar']", "No sensor 'sonar'"),
    (
        "Agent, Command",
        "Agent, Command\nclass Two(Agent): act = print",
        "several agents: Two, Mine",
    ),
]


def test_a_mistake_is_named_without_a_traceback(tmp_path):
    paths = [write_agent(tmp_path / f"mine{n}.py") for n in range(len(MISTAKES))]
    for path, (old, new, _) in zip(paths, MISTAKES, strict=True):
        path.write_text(path.read_text().replace(old, new))
    stderr = run_each(tmp_path, [path.name for path in paths]).stderr
    for path, said, (*_, message) in zip(
        paths, stderr.split("exit 1\n")[:-1], MISTAKES, strict=True
    ):
        assert message.replace("FILE", str(path)) in said
    assert "Traceback" not in stderr


def test_an_exception_shows_only_the_users_own_traceback_and_can_be_debugged(tmp_path):
    write_agent(tmp_path / "mine.py", "secret = 6 * 7; {}['lost']")
    result = platepatrol("run", "mine.py", "--pdb", cwd=tmp_path, input="p secret\nq\n")
    files = [line for line in result.stderr.splitlines() if line.startswith("  File")]
    assert files == [f'  File "{tmp_path / "mine.py"}", line 6, in act']
    assert "KeyError: 'lost'" in result.stderr
    assert "(Pdb) 42" in result.stdout


def test_a_breakpoint_stops_and_goes_on(tmp_path):
    write_agent(tmp_path / "mine.py", "if observation['time'] == 0: breakpoint()")
    result = platepatrol("run", "mine.py", cwd=tmp_path, input="p observation['camera'].shape\nc\n")
    assert "(18, 32, 3)" in result.stdout
    assert "0/57" in result.stdout


def test_outputs_land_where_the_user_is_and_show_what_the_agent_saw(cli, tmp_path, empty_env, page):
    write_agent(tmp_path / "elsewhere" / "mine.py", "observation['camera'][:] = 0")
    outputs = (
        "--save-frames",
        "frames",
        "--video",
        "vidéo.mp4",
        "--save-replay",
        "run.npz",
        "--watch",
    )
    row = run_json(
        tmp_path, "elsewhere/mine.py", "--start", "-1.24,0.5,-90", "--no-traffic", *outputs
    )
    assert row["division"] == "unranked"
    expected = empty_env.reset(seed=0, options={"start": (-1.24, 0.5, -np.pi / 2)})[0]["camera"]
    assert np.array_equal(load_image(tmp_path / "frames" / "frame-0000.png"), expected)
    assert len(list((tmp_path / "frames").iterdir())) == 6
    assert row.items() <= json_lines(cli("replay", "run.npz", "--json").stdout)[0].items()

    (tmp_path / "video.html").write_text(
        '<meta charset="utf-8"><video src="vidéo.mp4" autoplay muted></video>'
    )
    page.goto((tmp_path / "video.html").as_uri())
    page.wait_for_function("document.querySelector('video').ended")
    assert page.evaluate("document.querySelector('video').duration") == pytest.approx(
        21 / 15, abs=0.1
    )


def test_a_replay_becomes_a_video_without_its_agent(cli, tmp_path):
    write_agent(tmp_path / "gone" / "mine.py")
    run_json(tmp_path, "gone/mine.py", "--save-replay", "run.npz")
    shutil.rmtree(tmp_path / "gone")
    assert cli("replay", "run.npz", "--video", "run.mp4").exit_code == 0
    assert cv2.VideoCapture(str(tmp_path / "run.mp4")).get(cv2.CAP_PROP_FRAME_COUNT) == 5 + 15


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--video", "old.mp4"], "already exists"),
        (["--video", "run.avi"], "run.mp4"),
        (["--save-replay", "old.mp4"], "already exists"),
        (["--save-frames", "."], "already holds frames"),
        (["--start", "1,2"], "three numbers"),
        (["--start", "9,9,0"], "x within"),
        (["--seed", "-1"], "range"),
        (["--track", "old.mp4"], "old.mp4"),
        (["nobody"], "No agent 'nobody'"),
    ],
)
def test_bad_options_get_a_line_and_lose_nothing(cli, tmp_path, words, message):
    for name in ("old.mp4", "frame-0000.png"):
        (tmp_path / name).write_text("work")
    result = cli("run", *words)
    assert result.exit_code in (1, 2)
    assert message in result.stderr
    assert [path.read_text() for path in tmp_path.iterdir()] == ["work"] * 2


def test_watching_without_a_display_suggests_a_video(tmp_path):
    hidden = ("DISPLAY", "WAYLAND_DISPLAY", "XDG_RUNTIME_DIR", "SDL_VIDEODRIVER")
    result = platepatrol(
        "run", "--watch", cwd=tmp_path, env={k: v for k, v in os.environ.items() if k not in hidden}
    )
    assert (result.returncode, "use --video" in result.stderr) == (1, True)
