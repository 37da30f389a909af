"""What a team is told when its code cannot run here, and what merely gets logged."""

import pytest

from tests.agents.ros.helpers import play, said, write_node, write_package

HOME = "/home/fizzer/ros_ws/src/team"


@pytest.mark.parametrize(
    ("code", "words"),
    [
        ('print "hello"', ['`print "hello"` is Python 2', "2to3"]),
        ("try: pass\nexcept KeyError, e: pass", ["is Python 2"]),
        ("rospy.sleep(0.1); xrange(3)", ["xrange is Python 2's name for range"]),
        (f"open('{HOME}/data/gains.txt')", ['get_path("team") + "/data/gains.txt"']),
        (f"raise OSError('No model at {HOME}/net.h5.')", [f"no {HOME}/net.h5 on", "__file__"]),
        (f"import cv2; cv2.imread('{HOME}/P.png').shape", [f"no {HOME}/P.png on"]),
        (f"import sys; sys.path.append('{HOME}/data'); import gains", ['+ "/data"']),
        ("import actionlib", ["actionlib is a part of ROS", "`platepatrol ros`"]),
        ("from sensor_msgs.msg import BatteryState", ["sensor_msgs.msg.BatteryState is a part"]),
        ("import tf; tf.TransformListener()", ["tf.TransformListener is a part"]),
    ],
)
def test_the_message_says_what_to_change(tmp_path, code, words):
    write_package(tmp_path, node=code)
    (tmp_path / "data").mkdir()
    (tmp_path / "data/gains.txt").touch()
    error = play(tmp_path).error
    assert error.startswith("nodes/node.py, line 1")
    assert "\n" not in error
    for each in words:
        assert each in error


@pytest.mark.parametrize(
    ("launch", "words"),
    [
        ("<node", "not valid XML"),
        ('<node pkg="team" name="a"/>', "a <node> has no 'type'"),
        ('<node pkg="team" type="driver" name="a"/>', "no such Python file"),
        ('<node pkg="team" type="$(arg file)" name="a"/>', '<arg name="file"'),
        ('<include file="$(find team)/launch/team.launch"/>', "includes itself"),
        (f'<rosparam file="{HOME}/gains.yaml"/>', "$(find my_package)"),
        ('<group if="perhaps"/>', "neither true nor false"),
        ('<include file="$(find enph353_gazebo)/launch/world.launch"/>', "starts 0 of"),
    ],
)
def test_a_bad_launch_file_is_named(tmp_path, launch, words):
    error = play(write_package(tmp_path, launch)).error
    assert error.startswith("team.launch")
    assert words in error


def test_a_node_that_forgets_to_spin_is_told(tmp_path, capfd):
    play(tmp_path, write_node(tmp_path / "node.py", "rospy.Subscriber(CAMERA, Image, print)"))
    assert "Add rospy.spin()" in said(capfd)[1]


def test_a_package_must_leave_no_choice(tmp_path):
    write_package(tmp_path, one="", two="")
    (tmp_path / "launch/other.launch").write_text("<launch/>")
    assert "several launch files: launch/other.launch, launch/team.launch." in play(tmp_path).error
    for file in tmp_path.glob("launch/*"):
        file.unlink()
    assert "several nodes and no launch file: nodes/one.py, nodes/two.py." in play(tmp_path).error


def test_bad_callbacks_reports_and_topics_are_logged_once_and_the_node_goes_on(tmp_path, capfd):
    code = """
        def look(message):
            drive(0.1)
            drive(float("nan"))
            plates.publish("no commas")
            {}["key"]
        rospy.Subscriber(CAMERA, Image, look)
        rospy.Subscriber("/clock", Int32, print)
        rospy.Subscriber("/camera/image_raw", Image, print)
        rospy.Publisher("/cmd_vel", Twist, queue_size=1)
        rospy.Publisher("/licence_plate", String, queue_size=1)
        rospy.Timer(rospy.Duration(1), lambda event: "text"[4 / 2 :])
        rospy.sleep(10.5)
    """
    result = play(tmp_path, write_node(tmp_path / "node.py", code))
    assert (result.status, round(result.distance, 1)) == ("finished", 1.0)
    errors = said(capfd)[1]
    assert errors.count("KeyError: 'key'") == 1
    for words in (
        "100 times now: bad callback: look raised KeyError",
        "Ignored a Twist with a NaN",
        "Ignored the report 'no commas'",
        "/clock carries rosgraph_msgs/Clock, but is read as std_msgs/Int32",
        "Nothing has published on /camera/image_raw",
        "Nothing listens to /cmd_vel",
        "Did you mean /license_plate?",
        "// where Python 2 had /",
    ):
        assert words in errors


@pytest.mark.parametrize(
    ("dying", "options", "status", "time"),
    [
        ("rospy.sleep(1); 1 / 0", "", "finished", 3),
        ("rospy.sleep(1); import os; os.abort()", "", "finished", 3),
        ("rospy.sleep(1); 1 / 0", 'required="true"', "error", 240),
        ("rospy.sleep(1)", 'required="true"', "finished", 1),
        ("1 / 0", "", "error", 240),
    ],
)
def test_the_others_outlive_a_node_unless_it_is_required_or_never_ran(
    tmp_path, dying, options, status, time
):
    launch = f"""
        <node pkg="team" type="dying.py" name="dying" {options}/>
        <node pkg="team" type="other.py" name="other"/>
        <node pkg="rviz" type="rviz" name="rviz"/>
    """
    other = "rospy.sleep(3); plates.publish('a,b,-1,c')"
    result = play(write_package(tmp_path, launch, dying=dying, other=other))
    assert (result.status, result.time) == (status, time)


def test_a_node_respawns_and_the_last_to_die_fails_the_episode(tmp_path):
    code = """
        if rospy.get_time() > 2: plates.publish('a,b,-1,c')
        rospy.sleep(0.5)
        1 / 0
    """
    launch = '<node pkg="team" type="node.py" name="node" respawn="true"/>'
    assert play(write_package(tmp_path, launch, node=code)).time == 3
    assert play(tmp_path, "nodes/node.py").error.endswith("ZeroDivisionError: division by zero")


def test_a_crash_after_the_clock_has_stopped_costs_nothing(tmp_path):
    node = write_node(tmp_path / "node.py", "rospy.sleep(1); plates.publish('a,b,-1,c'); 1 / 0")
    assert play(tmp_path, node).status == "finished"
