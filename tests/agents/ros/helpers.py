import textwrap
from functools import partial

import psutil

from platepatrol import Settings, run_episode
from platepatrol.agents.ros.master import RosNodes

HEADER = """\
import time, threading, rospy
from geometry_msgs.msg import Twist, Vector3
from sensor_msgs.msg import Image
from std_msgs.msg import Int32, String
CAMERA = "/R1/pi_camera/image_raw"
rospy.init_node("node")
wheels = rospy.Publisher("/R1/cmd_vel", Twist, queue_size=1)
plates = rospy.Publisher("/license_plate", String, queue_size=1)
def drive(speed, turn=0): wheels.publish(Vector3(speed, 0, 0), Vector3(0, 0, turn))
def say(*values): print("SAID", repr(values))
"""


class SmallNodes(RosNodes):
    camera_size = (32, 18)


def write_node(path, code):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(HEADER + textwrap.dedent(code), "utf-8")
    return path


def write_package(folder, launch=None, **nodes):
    """A package called `team`, whose launch file starts all the nodes unless its text is given."""
    for name, code in nodes.items():
        write_node(folder / "nodes" / f"{name}.py", code)
    tags = "".join(f'<node pkg="team" type="{name}.py" name="{name}"/>' for name in nodes)
    (folder / "launch").mkdir(parents=True, exist_ok=True)
    (folder / "launch/team.launch").write_text(f"<launch>{launch or tags}</launch>")
    (folder / "package.xml").write_text("<package><name>team</name></package>")
    return folder


def play(root, target=".", **settings):
    return run_episode(partial(SmallNodes, root, target), 0, Settings(track="plain", **settings))


def has_ended(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def said(capfd):
    """What the nodes have given to `say`, and their standard error."""
    out, err = capfd.readouterr()
    return [eval(line[5:]) for line in out.splitlines() if line.startswith("SAID")], err
