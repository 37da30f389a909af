import numpy as np

from platepatrol import Command
from platepatrol.agents.ros import RosAgent, Twist, Vector3
from tests.helpers import EXAMPLES, json_lines, platepatrol

RED = {"camera": np.full((2, 2, 3), (255, 0, 0), np.uint8), "time": np.array(1.5)}


class Listener(RosAgent):
    def image_callback(self, frame):
        self.frame = frame


def test_frames_are_bgr_and_a_twist_holds_as_it_was_published():
    agent, move = Listener(), Twist()
    move.linear.x, move.angular.z = 0.3, -1
    agent.cmd_vel.publish(move)
    move.linear.x = 9
    assert agent.act(RED) == agent.act(RED) == Command(0.3, -1)
    assert (agent.frame[0, 0].tolist(), agent.now) == ([0, 0, 255], 1.5)


def test_every_plate_is_reported_before_the_clock_stops():
    agent = Listener()
    for message in ("0,XR58", "4,AA11", "5,BB22", " 4, CC33", "-1,XR58", "6,DD44"):
        agent.license_plate.publish(f"team,password,{message}")
    assert [agent.act(RED), agent.act(RED)] == [
        Command(report=(5, "BB22"), started=True),
        Command(report=(4, " CC33"), finished=True),
    ]


def test_a_malformed_report_is_ignored_and_replaces_no_good_one(capsys):
    agent = Listener()
    for message in ("team,password,4,XR58", "4,XR58", None, "a,b,four,XR58", "a,b,4,???"):
        agent.license_plate.publish(message)
    assert [agent.act(RED).report for _ in range(3)] == [(4, "XR58"), (4, "???"), None]
    assert capsys.readouterr().err.count("team,password,4,XR58") == 1


def test_an_exception_in_the_callback_is_logged_and_the_agent_goes_on(capsys):
    class Clumsy(RosAgent):
        def image_callback(self, frame):
            self.cmd_vel.publish(Twist(Vector3(x=0.2)))
            raise KeyError("lost")

    agent = Clumsy()
    assert agent.act(RED) == agent.act(RED) == Command(0.2)
    assert capsys.readouterr().err.count("KeyError: 'lost'") == 1


def test_the_ported_example_laps_and_reads(tmp_path):
    (result,) = json_lines(
        platepatrol(
            "run", EXAMPLES / "ros_controller.py", "--no-traffic", "--json", cwd=tmp_path
        ).stdout
    )
    assert (result["score"], result["status"]) == (41, "finished")
