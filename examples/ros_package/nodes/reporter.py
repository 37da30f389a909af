#!/usr/bin/env python3
"""Reads plates with Plate Patrol's own reader, and stops the clock once the lap is done."""

import rospy
from cv_bridge import CvBridge
from sensor_msgs.msg import Image
from std_msgs.msg import String

from platepatrol.perception.plates import PlateReader

TEAM = "team,password"
LAST_STALL, SECONDS_TO_THE_LINE = 1, 5


def read(message: Image) -> None:
    for plate in reader.guess(bridge.imgmsg_to_cv2(message, "rgb8"))[:1]:
        if plate.stall and plate.confidence > 0.9:
            reports.publish(f"{TEAM},{plate.stall},{plate.text}")
            stalls.add(plate.stall)


rospy.init_node("reporter")
reader, bridge, stalls = PlateReader(), CvBridge(), set[int]()
reports = rospy.Publisher("/license_plate", String, queue_size=10)
rospy.Subscriber("/R1/pi_camera/image_raw", Image, read, queue_size=1)
rospy.sleep(1)
reports.publish(f"{TEAM},0,XR58")  # start the clock
while LAST_STALL not in stalls and not rospy.is_shutdown():
    rospy.sleep(0.1)
rospy.sleep(SECONDS_TO_THE_LINE)
reports.publish(f"{TEAM},-1,XR58")  # stop it
rospy.spin()
