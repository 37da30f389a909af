<launch>
  <arg name="team" default="red"/>
  <arg name="debug" default="false"/>
  <param name="team" value="$(arg team) $(optenv PROBE_UNSET and blue)"/>
  <param name="speed" value="0.25"/>
  <param name="as_text" value="7" type="str"/>
  <rosparam file="$(find probe)/config/gains.yaml"/>
  <include file="$(dirname)/echo.launch"><arg name="suffix" value="!"/></include>
  <node if="$(arg debug)" pkg="probe" type="absent.py" name="absent"/>
  <node pkg="probe" type="ask.py" name="asker" output="screen" required="true" args="one 'two words' _depth:=3">
    <param name="is_on" value="true"/>
    <remap from="question" to="/far/in"/>
    <env name="PROBE_COLOUR" value="green"/>
  </node>
</launch>
