import ast
import zlib

import pytest

from platepatrol import Agent, Command, Settings, run_episode
from platepatrol.agents.ros.node.loops import deciding_variables
from platepatrol.contest.contestant import LocalContestant
from platepatrol.contest.episode import EnvCache, Episode
from tests.agents.ros.helpers import SmallNodes, has_ended, play, said, write_node, write_package
from tests.helpers import wait_until


def test_every_clock_follows_simulated_time_and_a_timed_drive_is_exact(tmp_path, capfd):
    code = """
        from datetime import datetime
        from time import sleep, perf_counter
        import cv2, subprocess, timeit
        ticks = lambda: cv2.getTickCount() / cv2.getTickFrequency()
        clocks = time.time, time.monotonic, perf_counter, time.process_time, timeit.default_timer
        clocks += (rospy.get_time, ticks, lambda: datetime.now().timestamp())
        before = [clock() for clock in clocks]
        drive(0.1)
        sleep(20.035)
        subprocess.run(["sleep", "0.05"], timeout=60)
        drive(0)
        say(*(round(clock() - then, 3) for clock, then in zip(clocks, before)))
        say(time.time() < time.time())
        sleep(1)
    """
    result = play(tmp_path, write_node(tmp_path / "node.py", code))
    assert said(capfd)[0] == [(20.035,) * 8, (True,)]
    assert (result.status, result.time) == ("finished", 21)

    class ByFrames(Agent):
        camera_size = SmallNodes.camera_size

        def act(self, observation):
            frame = round(float(observation["time"]) * 15)
            return Command(0.1 if frame < 300 else 0.05 * (frame == 300), finished=frame == 315)

    assert result.distance == run_episode(ByFrames, settings=Settings(track="plain")).distance > 1.9


def test_a_library_that_reads_the_clock_changes_nothing_for_the_team(tmp_path, capfd):
    code = """
        import logging
        first = time.perf_counter_ns()
        for _ in range(500): logging.makeLogRecord({})
        say(time.perf_counter_ns() - first, rospy.get_time())
    """
    play(tmp_path, write_node(tmp_path / "node.py", code))
    assert said(capfd)[0] == [(1000, 0)]


def test_threads_locks_queues_and_pools_take_turns(tmp_path, capfd):
    code = """
        import queue
        from concurrent.futures import ThreadPoolExecutor
        now = lambda: round(rospy.get_time(), 2)
        lock, items = threading.RLock(), queue.Queue()
        def hold(name):
            for _ in range(2):
                with lock:
                    time.sleep(0.5)
                    items.put((name, now()))
        threads = [threading.Thread(target=hold, args=name) for name in "ab"]
        for thread in threads: thread.start()
        say(*(items.get() for _ in range(4)))
        threads[1].join()
        say(threads[1].is_alive(), threading.Event().wait(0.25), now())
        pool = ThreadPoolExecutor(2)
        say(*pool.map(lambda s: time.sleep(s) or now(), [1, 2, 0.5]))
        threading.Thread(target=lambda: 1 / 0).start()
        threading.Timer(1, lambda: say(now())).start()
    """
    result = play(tmp_path, write_node(tmp_path / "node.py", code))
    lines, errors = said(capfd)
    assert lines == [
        (("a", 0.5), ("b", 1), ("a", 1.5), ("b", 2)),
        (False, False, 2.25),
        (3.25, 4.25, 3.75),
        (5.25,),
    ]
    assert "ZeroDivisionError" in errors
    assert result.status == "finished"


def test_busy_loops_let_time_pass_and_work_takes_none(tmp_path, capfd):
    (tmp_path / "helper.py").write_text("def wait(box):\n    while not box: pass\n")
    code = """
        import io, itertools, queue, helper
        def took(function):
            box, began = [], rospy.get_time()
            rospy.Timer(rospy.Duration(1), box.append, oneshot=True)
            function(box, time.time() + 1)
            say(function.__name__, round(rospy.get_time() - began, 1))
        @took
        def flag(box, end): helper.wait(box)
        @took
        def clock(box, end):
            while time.time() < end: drive(0)
        @took
        def state_machine(box, end):
            while not rospy.is_shutdown():
                if not box: continue
                return
        @took
        def counting(box, end):
            laps = seen = 0
            while seen < 3:
                laps += 1
                if box: seen += 1
        @took
        def timing(box, end):
            now = 0
            while now < end: now = time.time()
        @took
        def impatient(box, end):
            laps = 0
            while not box and laps < 1e9: laps += 1
        @took
        def for_loop(box, end):
            for _ in itertools.count():
                if box: break
        @took
        def long_for_loop(box, end):
            for _ in range(10**9):
                if time.time() > end: break
        @took
        def work(box, end):
            row, place, points, jobs = 0, {"x": [0]}, [], queue.Queue()
            while row < 300:
                column = 0
                while True:
                    column += 1
                    if column == 300: break
                row += 1
            while place["x"][0] < 300: place["x"][0] += 1
            while len(points) < 300: points.append(jobs.put(1))
            while not jobs.empty(): jobs.get()
        def in_a_callback(image):
            began, stream = rospy.get_time(), io.BytesIO(bytes(300))
            while stream.read(1): pass
            say("callback", rospy.get_time() - began)
        rospy.Subscriber(CAMERA, Image, in_a_callback)
        rospy.sleep(0.1)
    """
    play(tmp_path, write_node(tmp_path / "node.py", code))
    seconds = dict(said(capfd)[0])
    assert seconds.pop("work") == seconds.pop("callback") == 0
    assert list(seconds.values()) == [1] * 8


@pytest.mark.parametrize(
    ("loop", "variables"),
    [
        ("while image[y, self.x]:\n self.adv()", "image y self self.x"),
        ("while not found:\n i += 1\n found = row[i]", "found row i"),
        ("while plates < 6:\n laps += 1\n if sure: plates += 1", "plates sure"),
        ("while True:\n if a: break\n if b: print()", "a"),
        ("while True:\n for x in row:\n  if x: break\n  if y: return", "y"),
        ("while not rospy.is_shutdown():\n if frames > 9: break", ""),
    ],
)
def test_the_variables_that_decide_when_a_loop_ends(loop, variables):
    assert deciding_variables(ast.parse(loop).body[0]) == set(variables.split())


def test_a_sleeping_callback_misses_frames_and_holds_up_no_other_topic(tmp_path, capfd):
    code = """
        from rosgraph_msgs.msg import Clock
        frames, ticks = [], []
        def slow(message):
            frames.append(round(message.header.stamp.to_sec() * 15))
            if len(frames) == 2: rospy.sleep(0.5)
        rospy.Subscriber(CAMERA, Image, slow, queue_size=1)
        rospy.Subscriber("/clock", Clock, ticks.append)
        rospy.sleep(0.7)
        say(frames, len(ticks))
    """
    play(tmp_path, write_node(tmp_path / "node.py", code))
    assert said(capfd)[0] == [([0, 1, 8, 9, 10], 42)]


def test_each_message_keeps_the_pixels_of_its_own_frame(tmp_path, capfd):
    code = """
        import zlib
        kept = []
        rospy.Subscriber(CAMERA, Image, kept.append)
        drive(0.3)
        rospy.sleep(0.3)
        say(*(zlib.crc32(message.data) for message in kept))
    """
    nodes = SmallNodes(tmp_path, write_node(tmp_path / "node.py", code))
    with EnvCache(Settings()) as envs:
        episode = Episode(envs, LocalContestant(lambda: nodes), "node", 0)
        drawn = [zlib.crc32(observation["camera"]) for observation in episode.frames()]
    assert said(capfd)[0] == [tuple(drawn)]
    assert len(set(drawn)) == 5


def test_nodes_share_nothing_but_ros_and_can_answer_each_other_for_ever(tmp_path, capfd):
    talk = """
        import os, state
        state.names.append(rospy.get_name())
        out = rospy.Publisher("{}", Int32, queue_size=1)
        rospy.Subscriber("{}", Int32, lambda number: out.publish(number.data + 1))
        out.publish(0)
        rospy.sleep(0.1)
        say(*state.names)
    """
    write_package(tmp_path, one=talk.format("ping", "pong"), two=talk.format("pong", "ping"))
    (tmp_path / "nodes/state.py").write_text("names = []")
    assert play(tmp_path).status == "finished"
    assert said(capfd)[0] == [("/one",), ("/two",)]


def test_the_end_of_an_episode_shuts_a_node_down(tmp_path, capfd):
    code = """
        import atexit, signal, subprocess, sys
        def main():
            notes = open("notes.txt", "w")
            notes.write("kept")
            child = subprocess.Popen(["sleep", "500"])
            say(child.pid)
            atexit.register(say, "atexit")
            signal.signal(signal.SIGINT, lambda *_: sys.exit(say("handler")))
            rospy.on_shutdown(lambda: say("hook"))
            plates.publish("team,password,-1,XR58")
            try:
                rospy.sleep(100)
            except rospy.ROSInterruptException:
                say("interrupted")
            while True: time.sleep(0.1)
        main()
    """
    assert play(tmp_path, write_node(tmp_path / "node.py", code)).time == 0
    child, *words = (word for (word,) in said(capfd)[0])
    assert words == ["handler", "hook", "interrupted", "atexit"]
    wait_until(lambda: has_ended(child))
    assert (tmp_path / "notes.txt").read_text() == "kept"
