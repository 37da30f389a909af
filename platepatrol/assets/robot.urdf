<?xml version="1.0"?>
<!-- What the robot is to the physics: 0.85 kg, with its centre of mass 0.03 m above the ground.
     The base's origin is that centre; x is ahead, y to the left. -->
<robot name="patrol_robot">
  <link name="body">
    <inertial>
      <mass value="0.75"/>
      <inertia ixx="0.0012" iyy="0.0014" izz="0.0020" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <collision>
      <origin xyz="0 0 0.015"/>
      <geometry><box size="0.13 0.12 0.07"/></geometry>
    </collision>
    <!-- The skids clear the ground by 0.5 mm. With less, the wheels sink far enough in a
         corner for the skids to take their weight, and the robot spins. -->
    <collision>
      <origin xyz="0.055 0 -0.0195"/>
      <geometry><sphere radius="0.01"/></geometry>
    </collision>
    <collision>
      <origin xyz="-0.055 0 -0.0195"/>
      <geometry><sphere radius="0.01"/></geometry>
    </collision>
  </link>

  <link name="left_wheel">
    <inertial>
      <mass value="0.05"/>
      <inertia ixx="0.000015" iyy="0.000026" izz="0.000015" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <collision>
      <origin rpy="1.5707963267949 0 0"/>
      <geometry><cylinder radius="0.0325" length="0.02"/></geometry>
    </collision>
  </link>
  <joint name="left_axle" type="continuous">
    <parent link="body"/>
    <child link="left_wheel"/>
    <origin xyz="0 0.075 0.0025"/>
    <axis xyz="0 1 0"/>
  </joint>

  <link name="right_wheel">
    <inertial>
      <mass value="0.05"/>
      <inertia ixx="0.000015" iyy="0.000026" izz="0.000015" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <collision>
      <origin rpy="1.5707963267949 0 0"/>
      <geometry><cylinder radius="0.0325" length="0.02"/></geometry>
    </collision>
  </link>
  <joint name="right_axle" type="continuous">
    <parent link="body"/>
    <child link="right_wheel"/>
    <origin xyz="0 -0.075 0.0025"/>
    <axis xyz="0 1 0"/>
  </joint>
</robot>
