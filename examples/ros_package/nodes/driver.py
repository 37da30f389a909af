#!/usr/bin/env python3
"""Follows the road's right edge, and waits at each crosswalk until somebody has crossed."""

import cv2
import numpy as np
import rospy
from cv_bridge import CvBridge
from geometry_msgs.msg import Twist
from sensor_msgs.msg import Image

CAMERA = "/R1/pi_camera/image_raw"
ROW, EDGE = 560, 905  # where the road's right edge is in the picture, on a straight
FIRST_CORNER = 0.45  # metres


class Driver:
    def __init__(self) -> None:
        self.speed, self.bridge = rospy.get_param("~speed", 0.25), CvBridge()
        self.wheels = rospy.Publisher("/R1/cmd_vel", Twist, queue_size=1)
        self.crossed_at = -np.inf
        rospy.sleep(1)  # real ROS loses what is published before it has connected
        self.drive(self.speed, 3.1 * self.speed)
        rospy.sleep(FIRST_CORNER / self.speed)
        rospy.Subscriber(CAMERA, Image, self.steer, queue_size=1)

    def drive(self, speed: float, turn: float) -> None:
        move = Twist()
        move.linear.x, move.angular.z = speed, turn
        self.wheels.publish(move)

    def steer(self, message: Image) -> None:
        frame = self.bridge.imgmsg_to_cv2(message, "bgr8")
        is_at_bar = np.all(frame[500:600, 640] < (30, 30, 256), axis=1).any()
        if is_at_bar and rospy.get_time() > self.crossed_at + 1 / self.speed:
            self.wait_for_pedestrian()
            return  # this frame is old by now
        road = cv2.inRange(frame[400:], np.full(3, 72), np.full(3, 96))
        columns = np.flatnonzero(road[ROW - 400])
        error = EDGE - columns[-1] if len(columns) else 0
        self.drive(self.speed, self.speed * np.clip(0.03 * error, -2, 8))
        cv2.imshow("road", road)
        cv2.waitKey(1)

    def wait_for_pedestrian(self) -> None:
        rospy.loginfo("Waiting at a crosswalk.")
        self.drive(0, 0)
        rospy.sleep(1)  # until the picture is still
        deadline = rospy.get_time() + 6  # in case there is nobody
        while not self.sees_movement() and rospy.get_time() < deadline:
            pass
        while self.sees_movement():
            pass
        self.crossed_at = rospy.get_time()
        self.drive(1.5 * self.speed, 0)
        rospy.sleep(0.3 / self.speed)

    def sees_movement(self) -> bool:
        """Whether two frames in a row differ on the crosswalk."""
        messages = (rospy.wait_for_message(CAMERA, Image) for _ in range(2))
        first, second = (self.bridge.imgmsg_to_cv2(m, "mono8")[400:440, 580:700] for m in messages)
        return bool(cv2.absdiff(first, second).max() > 30)


if __name__ == "__main__":
    rospy.init_node("driver")
    Driver()
    rospy.spin()
