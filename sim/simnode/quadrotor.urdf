<?xml version="1.0"?>
<robot name="quad">
  <material name="orange"><color rgba="0.95 0.42 0.08 1"/></material>
  <material name="grey"><color rgba="0.5 0.5 0.5 1"/></material>
  <material name="white"><color rgba="0.95 0.95 0.95 1"/></material>
  <link name="base_link">
    <visual><origin xyz="0 0 0" rpy="0 0 0"/><geometry><box size="0.2 0.13 0.07"/></geometry><material name="orange"/></visual>
    <visual><origin xyz="0 0 0" rpy="0 0 0.7854"/><geometry><box size="0.51 0.018 0.018"/></geometry><material name="grey"/></visual>
    <visual><origin xyz="0 0 0" rpy="0 0 -0.7854"/><geometry><box size="0.51 0.018 0.018"/></geometry><material name="grey"/></visual>
    <visual><origin xyz="0.18 -0.18 0.03" rpy="0 0 0"/><geometry><cylinder radius="0.125" length="0.004"/></geometry><material name="white"/></visual>
    <visual><origin xyz="-0.18 0.18 0.03" rpy="0 0 0"/><geometry><cylinder radius="0.125" length="0.004"/></geometry><material name="grey"/></visual>
    <visual><origin xyz="0.18 0.18 0.03" rpy="0 0 0"/><geometry><cylinder radius="0.125" length="0.004"/></geometry><material name="white"/></visual>
    <visual><origin xyz="-0.18 -0.18 0.03" rpy="0 0 0"/><geometry><cylinder radius="0.125" length="0.004"/></geometry><material name="grey"/></visual>
  </link>
</robot>
