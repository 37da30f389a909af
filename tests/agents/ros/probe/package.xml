<package format="2">
  <name>probe</name>
  <version>1.0.0</version>
  <description>Nodes that print what rospy does, for comparing the stand-in with the real one.</description>
  <maintainer email="nobody@example.com">Plate Patrol</maintainer>
  <license>MIT</license>
</package>
