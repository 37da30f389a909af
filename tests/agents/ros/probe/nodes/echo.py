#!/usr/bin/python3
import rospy
from std_msgs.msg import Int8, String
from std_srvs.srv import Empty, EmptyResponse, SetBool, Trigger


def echo(message, suffix):
    if message.data == "raise":
        raise ValueError("as asked")
    out.publish(message.data + suffix)


rospy.init_node("another_name")
out = rospy.Publisher("out", String, queue_size=10)
rospy.Subscriber("in", String, echo, rospy.get_param("~suffix"))
rospy.Publisher("latched", Int8, latch=True, queue_size=1).publish(-7)
rospy.Service("flip", SetBool, lambda request: (not request.data, rospy.get_name()))
rospy.Service("named", Trigger, lambda request: {"success": True})
rospy.Service("empty", Empty, lambda request: EmptyResponse())
rospy.Service("broken", Empty, lambda request: 1 / 0)
rospy.spin()
