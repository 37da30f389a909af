<package format="2">
  <name>ros_package</name>
  <version>1.0.0</version>
  <description>Laps the outer loop, waits for pedestrians, and reads six plates.</description>
  <maintainer email="nobody@example.com">Plate Patrol</maintainer>
  <license>MIT</license>
  <buildtool_depend>catkin</buildtool_depend>
  <exec_depend>rospy</exec_depend>
  <exec_depend>cv_bridge</exec_depend>
</package>
