<launch>
  <node pkg="ros_package" type="driver.py" name="driver" output="screen">
    <param name="speed" value="0.25"/>
  </node>
  <node pkg="ros_package" type="reporter.py" name="reporter" output="screen"/>
</launch>
