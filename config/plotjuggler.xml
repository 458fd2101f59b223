<?xml version="1.0" encoding="UTF-8"?>
<!-- A quadrotor's /prodr/controller_state, whose entries are x, y, z and yaw. -->
<root>
 <tabbed_widget name="Main Window" parent="main_window">
  <Tab tab_name="prodr" containers="1">
   <Container>
    <DockSplitter orientation="-" count="2" sizes="0.5;0.5">
     <DockSplitter orientation="|" count="3" sizes="0.333;0.334;0.333">
      <DockArea name="x (m)">
       <plot mode="TimeSeries" style="Lines" flip_x="false" flip_y="false">
        <range left="0" right="10" bottom="-1" top="1"/>
        <limitY/>
        <curve name="/prodr/controller_state/dof_states[0]/reference" color="#7f7f7f"/>
        <curve name="/prodr/controller_state/dof_states[0]/feedback" color="#d62728"/>
       </plot>
      </DockArea>
      <DockArea name="y (m)">
       <plot mode="TimeSeries" style="Lines" flip_x="false" flip_y="false">
        <range left="0" right="10" bottom="-1" top="1"/>
        <limitY/>
        <curve name="/prodr/controller_state/dof_states[1]/reference" color="#7f7f7f"/>
        <curve name="/prodr/controller_state/dof_states[1]/feedback" color="#2ca02c"/>
       </plot>
      </DockArea>
      <DockArea name="z (m)">
       <plot mode="TimeSeries" style="Lines" flip_x="false" flip_y="false">
        <range left="0" right="10" bottom="-1" top="1"/>
        <limitY/>
        <curve name="/prodr/controller_state/dof_states[2]/reference" color="#7f7f7f"/>
        <curve name="/prodr/controller_state/dof_states[2]/feedback" color="#1f77b4"/>
       </plot>
      </DockArea>
     </DockSplitter>
     <DockSplitter orientation="|" count="3" sizes="0.333;0.334;0.333">
      <DockArea name="position error (m)">
       <plot mode="TimeSeries" style="Lines" flip_x="false" flip_y="false">
        <range left="0" right="10" bottom="-1" top="1"/>
        <limitY/>
        <curve name="/prodr/controller_state/dof_states[0]/error" color="#d62728"/>
        <curve name="/prodr/controller_state/dof_states[1]/error" color="#2ca02c"/>
        <curve name="/prodr/controller_state/dof_states[2]/error" color="#1f77b4"/>
       </plot>
      </DockArea>
      <DockArea name="acceleration command (m/s²)">
       <plot mode="TimeSeries" style="Lines" flip_x="false" flip_y="false">
        <range left="0" right="10" bottom="-1" top="1"/>
        <limitY/>
        <curve name="/prodr/controller_state/dof_states[0]/output" color="#d62728"/>
        <curve name="/prodr/controller_state/dof_states[1]/output" color="#2ca02c"/>
        <curve name="/prodr/controller_state/dof_states[2]/output" color="#1f77b4"/>
       </plot>
      </DockArea>
      <DockArea name="yaw (rad)">
       <plot mode="TimeSeries" style="Lines" flip_x="false" flip_y="false">
        <range left="0" right="10" bottom="-1" top="1"/>
        <limitY/>
        <curve name="/prodr/controller_state/dof_states[3]/reference" color="#7f7f7f"/>
        <curve name="/prodr/controller_state/dof_states[3]/feedback" color="#ff7f0e"/>
       </plot>
      </DockArea>
     </DockSplitter>
    </DockSplitter>
   </Container>
  </Tab>
  <currentTabIndex index="0"/>
 </tabbed_widget>
 <use_relative_time_offset enabled="1"/>
 <Plugins>
  <plugin ID="ROS2 Topic Subscriber">
   <use_header_stamp value="true"/>
   <selected_topics value="/prodr/controller_state"/>
  </plugin>
 </Plugins>
 <previouslyLoaded_Streamer name="ROS2 Topic Subscriber"/>
</root>
