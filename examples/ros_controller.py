"""A ROS-style controller, ported. It laps the outer loop; the `# was:` lines show what changed.

platepatrol run examples/ros_controller.py --no-traffic
"""

import cv2
import numpy as np
from numpy.typing import NDArray

from platepatrol.agents.ros import RosAgent, Twist  # was: import rospy, geometry_msgs, cv_bridge
from platepatrol.perception.plates import PlateReader

TEAM = "team,password"


class Controller(RosAgent):
    def __init__(self) -> None:
        # was: rospy.init_node, two rospy.Publisher and a rospy.Subscriber
        super().__init__()
        self.reader = PlateReader()
        self.license_plate.publish(f"{TEAM},0,XR58")  # start the clock

    def image_callback(self, frame: NDArray[np.uint8]) -> None:
        # was: frame = self.bridge.imgmsg_to_cv2(message, "bgr8")
        grey = cv2.cvtColor(frame[560:561], cv2.COLOR_BGR2GRAY)[0]
        road = np.flatnonzero((grey > 80) & (grey < 88))

        move = Twist()
        move.linear.x = 0.4
        if self.now < 1.4:  # was: rospy.get_time()
            move.angular.z = 1.15
        else:
            move.angular.z = float(np.clip(0.011 * (905 - road[-1]), -1, 3)) if len(road) else 2.0
        self.cmd_vel.publish(move)

        for plate in self.reader.guess(np.ascontiguousarray(frame[..., ::-1]))[:1]:
            if plate.confidence > 0.9:
                self.license_plate.publish(f"{TEAM},{plate.stall},{plate.text}")
        if self.now > 27:
            self.license_plate.publish(f"{TEAM},-1,XR58")  # stop the clock
