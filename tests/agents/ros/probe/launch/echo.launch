<launch>
  <arg name="suffix"/>
  <group ns="far">
    <node pkg="probe" type="echo.py" name="echo" output="screen">
      <rosparam subst_value="true">suffix: "$(arg suffix)"</rosparam>
    </node>
  </group>
</launch>
