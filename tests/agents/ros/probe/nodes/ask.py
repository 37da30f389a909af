#!/usr/bin/python3
"""Prints facts that hold whatever the machine's pace, then drives a little and stops the clock."""

import os
import queue
import threading

import rospy
from geometry_msgs.msg import Point, PoseStamped, Twist, Vector3
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import CameraInfo, Image
from std_msgs.msg import Bool, Empty, Float32, Int8, Int32MultiArray, String, UInt8MultiArray
from std_srvs import srv

CAMERA = "/R1/pi_camera/image_raw"


def fact(name, *functions):
    for number, function in enumerate(functions):
        try:
            value = repr(function())
        except Exception as error:
            value = "raises " + type(error).__name__
        print(f"FACT {name} {number}: {value!r}", flush=True)


def connected(topic, kind):
    publisher = rospy.Publisher(
        topic, kind
    )  # with no queue, a message has left once it is published
    while not publisher.get_num_connections():
        rospy.sleep(0.01)
    return publisher


def listen(topic, kind, **options):
    heard = queue.Queue()
    subscriber = rospy.Subscriber(topic, kind, heard.put, **options)
    while not subscriber.get_num_connections():
        rospy.sleep(0.01)
    return heard


def round_trip(kind, *args, **kwargs):
    topic = f"/loop/{kind.__name__}"
    publisher = rospy.Publisher(topic, kind, queue_size=10)
    heard = listen(topic, kind)
    while not publisher.get_num_connections():
        rospy.sleep(0.01)
    publisher.publish(*args, **kwargs)
    return heard.get()


def held_up(queue_size):
    """What a callback gets if it is busy while five messages arrive."""
    topic, got, is_free = f"/held/{queue_size}", queue.Queue(), threading.Event()
    rospy.Subscriber(
        topic, Int8, lambda m: (got.put(m.data), is_free.wait()), queue_size=queue_size
    )
    publisher = connected(topic, Int8)
    publisher.publish(0)
    numbers = [got.get()]
    for number in range(1, 6):
        publisher.publish(number)
    rospy.sleep(0.1)
    is_free.set()
    while numbers[-1] != 5:
        numbers.append(got.get())
    return numbers


def echoed():
    heard, publisher = listen("/far/out", String), connected("question", String)
    while heard.empty():
        publisher.publish("ping")
        rospy.sleep(0.05)
    for word in ("one", "raise", "two"):
        publisher.publish(word)
    answers = (message.data for message in iter(heard.get, None) if message.data != "ping!")
    return next(answers), next(answers)


def snapshot():
    heard, move = queue.Queue(), Twist()
    rospy.Subscriber("/snap", Twist, heard.put)
    publisher = connected("/snap", Twist)
    move.linear.x = 1
    publisher.publish(move)
    move.linear.x = 2
    return heard.get().linear.x


def ticks(oneshot=False):
    events = queue.Queue()
    timer = rospy.Timer(rospy.Duration(0.05), events.put, oneshot)
    first = events.get()
    rospy.sleep(0.2)
    later = events.empty() if oneshot else events.get().last_real == first.current_real
    timer.shutdown()
    return first.last_real, first.current_real >= first.current_expected, later


def slept():
    began, rate = rospy.get_time(), rospy.Rate(20)
    for _ in range(4):
        rate.sleep()
    rospy.sleep(rospy.Duration(0.1))
    return rospy.get_time() - began > 0.29


def call(name, kind, *args, **kwargs):
    rospy.wait_for_service(name)
    return rospy.ServiceProxy(name, kind)(*args, **kwargs)


def picture():
    image = rospy.wait_for_message(CAMERA, Image)
    return image.encoding, image.width, image.height, image.step, type(image.data), len(image.data)


fact("too early", rospy.get_time, rospy.Time.now, lambda: rospy.Rate(1), rospy.is_shutdown)
rospy.init_node("ask", anonymous=True)
rospy.on_shutdown(lambda: fact("in a hook", rospy.is_shutdown))
fact("names", rospy.get_name, rospy.get_namespace, lambda: rospy.myargv()[1:])
fact("resolved", *(lambda n=n: rospy.resolve_name(n) for n in ("a", "~b", "/c/", "question")))
fact("environment", lambda: os.environ["PROBE_COLOUR"])
keys = "team speed as_text rows gains/p ~is_on ~depth /far/echo/suffix absent /use_sim_time"
fact("parameters", *(lambda key=key: rospy.get_param(key) for key in keys.split()))
rospy.set_param("~tree", {"a": (1, 2), "b": {"c": False}})
fact(
    "own parameters",
    lambda: rospy.get_param("/asker/tree/a"),
    lambda: rospy.get_param("absent", 5),
    lambda: rospy.search_param("speed"),
    lambda: rospy.delete_param("~tree/b/c"),
    lambda: rospy.has_param("~tree/b/c"),
    lambda: rospy.delete_param("absent"),
)
T, D = rospy.Time, rospy.Duration
fact(
    "times",
    lambda: (T(1.5) + D(0.25), (T(3) - T(1, 5)).nsecs, T(3) - D(1), D(-0.25).secs, D(-0.25).nsecs),
    lambda: (D(3) / 2, D(3) / D(2), D(1) * 2.5, 2 * D(1), abs(D(-1)), D(7) // D(2), D(7) % D(2)),
    lambda: (T(2) > T(1), D(1) == 1, bool(T()), str(T(1)), T.from_sec(1.25).to_nsec()),
    lambda: T(1) + T(1),
    lambda: T(1) > 0,
    lambda: T(1) - D(2),
    lambda: D(1) + 1,
)
fact(
    "messages",
    lambda: (Twist(Vector3(1, 2, 3), None), PoseStamped(), String("a"), String(), Bool()),
    lambda: (Twist() == Twist(), String("a") == "a", CameraInfo().K, Image().data),
    lambda: Vector3(1),
    lambda: Vector3(w=1),
    lambda: setattr(Twist(), "speed", 1),
)
fact(
    "publishing",
    lambda: round_trip(String, "é").data,
    lambda: round_trip(Float32, data=0.1).data,
    lambda: round_trip(Point, 1, 2, 3),
    lambda: round_trip(Bool, Bool(1)).data,
    lambda: type(round_trip(Empty)).__name__,
    lambda: round_trip(Int32MultiArray, data=[1, 2]).data,
    lambda: round_trip(UInt8MultiArray, data=[1, 2]).data,
    lambda: round_trip(PoseStamped, PoseStamped()).header.seq,
    lambda: round_trip(Int8, 300),
    lambda: round_trip(Twist, String("a")),
    lambda: rospy.Publisher("/wrong", int, queue_size=1),
    snapshot,
)
fact("queues", lambda: held_up(1), lambda: held_up(3), lambda: held_up(None))
fact("another node", echoed, lambda: rospy.wait_for_message("/far/latched", Int8).data)
fact("silence", lambda: rospy.wait_for_message("/silent", Int8, timeout=0.05))
fact("timers", ticks, lambda: ticks(oneshot=True), slept)
fact(
    "services",
    lambda: call("/far/flip", srv.SetBool, True),
    lambda: call("/far/flip", srv.SetBool, srv.SetBoolRequest(data=False)).success,
    lambda: call("/far/named", srv.Trigger),
    lambda: type(call("/far/empty", srv.Empty)).__name__,
    lambda: call("/far/broken", srv.Empty),
    lambda: rospy.ServiceProxy("/absent", srv.Empty)(),
    lambda: rospy.wait_for_service("/absent", 0.05),
    lambda: type(call("/gazebo/unpause_physics", srv.Empty)).__name__,
)
fact(
    "simulator",
    picture,
    lambda: rospy.wait_for_message("R1/pi_camera/camera_info", CameraInfo).K,
    lambda: rospy.wait_for_message("/clock", Clock).clock.to_sec() > 0,
)

plates, wheels = connected("/license_plate", String), connected("/R1/cmd_vel", Twist)
plates.publish("team,password,0,XR58")
plates.publish("nonsense")
wheels.publish(Vector3(0.1, 0, 0), Vector3())
rospy.sleep(1)
wheels.publish(Twist())
plates.publish("team,password,3,AB12")
rospy.sleep(0.2)
plates.publish("team,password,-1,XR58")
rospy.signal_shutdown("done")
fact("after the end", rospy.is_shutdown, lambda: rospy.sleep(1))
