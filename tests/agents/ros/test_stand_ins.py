import numpy as np
import pytest

from platepatrol import Sketch
from platepatrol.agents.interface import Briefing
from platepatrol.agents.ros import messages
from platepatrol.agents.ros.node import transformations
from platepatrol.agents.ros.node.cv_bridge import CvBridge, CvBridgeError
from platepatrol.agents.ros.times import Duration, Time
from tests.agents.ros.helpers import SmallNodes, play, said, write_node, write_package

TOPIC_TYPES = [name for name in messages.definitions() if not messages.is_service(name)]


def random_value(field, random):
    if field.brackets:
        count = field.length or random.integers(3)
        items = [random_value(field._replace(brackets=""), random) for _ in range(count)]
        return bytes(items) if field.kind in ("uint8", "char") else items
    number = int(random.integers(100))
    plain = {"string": f"é{number}", "bool": number > 50, "time": Time(number, 7)}
    plain["duration"] = Duration(-number, 7)
    return (
        random_message(field.kind, random) if "/" in field.kind else plain.get(field.kind, number)
    )


def random_message(name, random):
    kind = messages.message_class(name)
    return kind(*(random_value(field, random) for field in kind._fields))


def test_every_message_comes_back_from_its_bytes():
    random = np.random.default_rng(0)
    for name in TOPIC_TYPES * 3:
        message = random_message(name, random)
        assert messages.deserialise(type(message), messages.serialise(message)) == message


def test_images_convert_between_encodings():
    bridge, bgr = CvBridge(), np.tile(np.array([255, 0, 0], np.uint8), (2, 3, 1))
    message = bridge.cv2_to_imgmsg(bgr, "bgr8")
    assert (message.height, message.width, message.step) == (2, 3, 9)
    pixels = {"passthrough": [255, 0, 0], "rgb8": [0, 0, 255], "rgba8": [0, 0, 255, 255]}
    for encoding, pixel in (pixels | {"mono8": 29, "mono16": 7453, "8UC3": [255, 0, 0]}).items():
        image = bridge.imgmsg_to_cv2(message, encoding)
        assert image[1, 2].tolist() == pixel
        assert image.flags.writeable
    depth = np.eye(2, dtype=np.float32)
    assert bridge.cv2_to_imgmsg(depth).encoding == "32FC1"
    assert (bridge.imgmsg_to_cv2(bridge.cv2_to_imgmsg(depth)) == depth).all()
    assert (
        bridge.compressed_imgmsg_to_cv2(bridge.cv2_to_compressed_imgmsg(bgr, "png")) == bgr
    ).all()
    with pytest.raises(CvBridgeError):
        bridge.cv2_to_imgmsg(bgr, "mono8")
    with pytest.raises(CvBridgeError):
        bridge.imgmsg_to_cv2(bridge.cv2_to_imgmsg(bgr), "bgr8")


def test_rotations_agree_with_one_another():
    t, random = transformations, np.random.default_rng(1)
    assert t.quaternion_from_euler(0, 0, np.pi / 2) == pytest.approx([0, 0, 0.5**0.5, 0.5**0.5])
    for axes in ("sxyz", "rzyx"):
        for angles, others in random.uniform(-1.5, 1.5, (10, 2, 3)):
            one, other = (t.quaternion_from_euler(*each, axes) for each in (angles, others))
            assert t.euler_from_quaternion(one, axes) == pytest.approx(angles)
            both = t.concatenate_matrices(t.euler_matrix(*angles, axes), t.quaternion_matrix(other))
            assert t.quaternion_matrix(t.quaternion_multiply(one, other)) == pytest.approx(both)
            assert t.quaternion_multiply(one, t.quaternion_inverse(one)) == pytest.approx(
                [0, 0, 0, 1]
            )


def test_a_package_has_its_own_messages_modules_and_path(tmp_path, capfd):
    code = """
        import numpy as np, roslib, rospkg, tf
        import geometry_msgs, cv2.cv2
        from std_msgs.msg._String import String as Same
        assert Same is String and geometry_msgs.msg.Twist is Twist
        from rospy.timer import sleep
        from gazebo_msgs.msg import ModelState
        from gazebo_msgs.srv import SetModelState
        from team.msg import Plate
        from team.srv import Add, AddResponse
        from team.maths import double
        roslib.load_manifest("team")
        rospy.Service("add", Add, lambda request: AddResponse(request.a + double(request.b)))
        say(rospy.ServiceProxy("add", Add)(1, 2).sum, Plate(stall=3).at.x, Plate.LAST)
        say(rospkg.RosPack().get_path("team"), roslib.packages.get_pkg_dir("team"))
        say(tf.transformations.euler_from_quaternion([0, 0, 0, 1]), int(np.int0(2.5)))
        say(rospy.ServiceProxy("/gazebo/set_model_state", SetModelState)(ModelState()).success)
        for _ in range(20):
            rospy.loginfo_throttle(1, "every %s s", 1)
            rospy.logwarn_once("once")
            rospy.logdebug("hidden")
            sleep(0.1)
    """
    files = {
        "msg/Plate.msg": "#\r\nint8 LAST=8\r\nint8 stall # note\r\ngeometry_msgs/Point at",
        "srv/Add.srv": "int64 a\nint64 b\n---\nint64 sum\n",
        "src/team/__init__.py": "",
        "src/team/maths.py": "def double(x): return 2 * x",
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    result = play(write_package(tmp_path, node=code))
    assert result.error is None
    out, errors = capfd.readouterr()
    assert [line for line in out.splitlines() if line[0] == "["] == [
        "[INFO] [0.002]: every 1 s",
        "[INFO] [1.101]: every 1 s",
    ]
    assert errors.count("once") == errors.count("set_model_state does nothing") == 1
    print(out)
    assert said(capfd)[0] == [(5, 0, 8), (str(tmp_path),) * 2, ((0, 0, 0), 2), (False,)]


def test_what_a_node_shows_is_drawn_for_whoever_watches(tmp_path, env):
    code = """
        import cv2, numpy as np
        cv2.namedWindow("blue", cv2.WINDOW_NORMAL)
        blue = np.full((90, 160, 3), (255, 0, 0), np.uint8)
        cv2.imshow("blue", blue)
        blue[:] = 0
        cv2.imshow("mask", np.full((900, 1600), 0.5))
        assert cv2.waitKey(0) == -1
        assert cv2.findNonZero(np.eye(2)).shape == (2, 1, 2)
        rospy.spin()
    """
    agent = SmallNodes(tmp_path, write_node(tmp_path / "node.py", code))
    env.reset(seed=0)
    canvas = np.zeros((477, 848, 3), np.uint8)
    try:
        agent.reset(Briefing.of(env))
        agent.draw(Sketch(canvas, (32, 18)))
    finally:
        agent.close()
    assert canvas[[100, 100, 300], [200, 600, 200]].tolist() == [[0, 0, 255], [127] * 3, [0] * 3]
