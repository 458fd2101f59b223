<?xml version="1.0"?>
<package format="3">
  <name>prodr</name>
  <version>0.1.0</version>
  <description>
    A control node that learns to cancel wind and other disturbances in flight:
    ProDR-control for quadrotors and any linear plant.
  </description>
  <maintainer email="maintainers@users.noreply.prodr.example">Prodr maintainers</maintainer>
  <license>Apache-2.0</license>

  <!-- Go is not listed: the distributions' packages are too old. See docs/install.md. -->
  <buildtool_depend>ament_cmake</buildtool_depend>

  <!-- Brings in Fast DDS, whose own package is "fastrtps" or "fastdds" by release. -->
  <depend>rmw_fastrtps_cpp</depend>
  <!-- Brings in zenoh-c. Without it the package builds, for DDS only. -->
  <depend>zenoh_cpp_vendor</depend>

  <!-- The nodes need no message package, but ros2 and other tools need these to read their topics. -->
  <exec_depend>actuator_msgs</exec_depend>
  <exec_depend>control_msgs</exec_depend>
  <exec_depend>diagnostic_msgs</exec_depend>
  <exec_depend>geometry_msgs</exec_depend>
  <exec_depend>lifecycle_msgs</exec_depend>
  <exec_depend>nav_msgs</exec_depend>
  <exec_depend>sensor_msgs</exec_depend>
  <exec_depend>std_msgs</exec_depend>
  <exec_depend>std_srvs</exec_depend>
  <exec_depend>tf2_msgs</exec_depend>
  <exec_depend>trajectory_msgs</exec_depend>

  <exec_depend>launch</exec_depend>
  <exec_depend>launch_ros</exec_depend>
  <exec_depend>ros2launch</exec_depend>

  <export>
    <build_type>ament_cmake</build_type>
  </export>
</package>
