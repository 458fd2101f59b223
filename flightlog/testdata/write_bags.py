"""Writes the bags in testdata/bags with rosbags, an independent implementation of rosbag2.

Run it in this directory, after deleting bags/. The flight is that of fixture_test.go.
"""

import math
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from rosbags.rosbag2 import CompressionFormat, CompressionMode, StoragePlugin, Writer
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

WALL_CLOCK_START = 1_700_000_000  # s
YAW = 0.7  # rad
STORE = get_typestore(Stores.ROS2_JAZZY)
for type_name, text in {
    "mavros_msgs/msg/AttitudeTarget": "uint8 IGNORE_THRUST = 64 # a constant\nstd_msgs/Header header\nuint8 type_mask\n"
    "geometry_msgs/Quaternion orientation\ngeometry_msgs/Vector3 body_rate\nfloat32 thrust",
    "px4_msgs/msg/VehicleOdometry": "uint64 timestamp\nuint64 timestamp_sample\nuint8 pose_frame\nfloat32[3] position\nfloat32[4] q\n"
    "uint8 velocity_frame\nfloat32[3] velocity",
    "px4_msgs/msg/TrajectorySetpoint": "uint64 timestamp\nfloat32[3] position\nfloat32[3] velocity\nfloat32[3] acceleration",
}.items():
    STORE.register(get_types_from_msg(text, type_name))


def compute_position(t: float) -> list[float]:
    return [math.sin(t), 2 * math.cos(t), 3 + 0.5 * t]


def compute_velocity(t: float) -> list[float]:
    return [math.cos(t), -2 * math.sin(t), 0.5]


def compute_command(t: float) -> list[float]:
    return [-math.sin(t), -2 * math.cos(t), 0]


def convert_to_ned(vector: list[float]) -> np.ndarray:
    return np.array([vector[1], vector[0], -vector[2]], dtype=np.float32)


def build(type_name: str, *values: object) -> object:
    return STORE.types[type_name.replace("/", "/msg/")](*values)


def build_header(stamp: float) -> object:
    return build("std_msgs/Header", build("builtin_interfaces/Time", int(stamp), round(stamp % 1 * 1e9)), "map")


def build_pose(position: list[float]) -> object:
    orientation = build("geometry_msgs/Quaternion", 0, 0, math.sin(YAW / 2), math.cos(YAW / 2))
    return build("geometry_msgs/Pose", build("geometry_msgs/Point", *position), orientation)


def build_twist(velocity: list[float]) -> object:
    return build("geometry_msgs/Twist", build("geometry_msgs/Vector3", *velocity), build("geometry_msgs/Vector3", 0, 0, 0))


def build_array(values: list[float]) -> object:
    return build("std_msgs/Float64MultiArray", build("std_msgs/MultiArrayLayout", [], 0), np.array(values))


def build_odometry_messages(t: float) -> dict[str, Any]:
    """Simulated time, body-frame velocity, an unstamped command, and an image."""
    vx, vy, vz = compute_velocity(t)
    twist = build_twist([math.cos(YAW) * vx + math.sin(YAW) * vy, math.cos(YAW) * vy - math.sin(YAW) * vx, vz])
    pose = build("geometry_msgs/PoseWithCovariance", build_pose(compute_position(t)), np.zeros(36))
    header = build_header(10 + t)
    return {
        "/uav/odom": build("nav_msgs/Odometry", header, "base_link", pose, build("geometry_msgs/TwistWithCovariance", twist, np.zeros(36))),
        "/uav/reference": build("geometry_msgs/PoseStamped", header, build_pose(compute_position(t))),
        "/uav/command": build("geometry_msgs/Vector3Stamped", build_header(0), build("geometry_msgs/Vector3", *compute_command(t))),
        "/camera": build("sensor_msgs/CompressedImage", header, "png", np.zeros(1000, dtype=np.uint8)),
    }


def build_mavros_messages(t: float) -> dict[str, Any]:
    """Pose and world-frame velocity apart, and a command of attitude and thrust."""
    force = np.array(compute_command(t)) + [0, 0, 9.81]
    halfway = force / np.linalg.norm(force) + [0, 0, 1]
    halfway /= np.linalg.norm(halfway)
    attitude = build("geometry_msgs/Quaternion", -halfway[1], halfway[0], 0, halfway[2])
    header, zero = build_header(10 + t), build("geometry_msgs/Vector3", 0, 0, 0)
    return {
        "/mavros/local_position/pose": build("geometry_msgs/PoseStamped", header, build_pose(compute_position(t))),
        "/mavros/local_position/velocity_local": build("geometry_msgs/TwistStamped", header, build_twist(compute_velocity(t))),
        "/mavros/setpoint_raw/attitude": build("mavros_msgs/AttitudeTarget", header, 7, attitude, zero, 0.04 * np.linalg.norm(force)),
    }


def build_px4_messages(t: float) -> dict[str, Any]:
    stamp, unset, level = round((10 + t) * 1e6), np.full(3, np.nan, dtype=np.float32), np.array([0.6, 0, 0, 0.8], dtype=np.float32)
    position, velocity = convert_to_ned(compute_position(t)), convert_to_ned(compute_velocity(t))
    return {
        "/fmu/out/vehicle_odometry": build("px4_msgs/VehicleOdometry", stamp, stamp, 1, position, level, 1, velocity),
        "/fmu/in/trajectory_setpoint": build("px4_msgs/TrajectorySetpoint", 0, unset, unset, convert_to_ned(compute_command(t))),
    }


def build_array_messages(t: float) -> dict[str, Any]:
    position = compute_position(t)
    return {"/state": build_array(position + compute_velocity(t)), "/reference": build_array(position), "/command": build_array(compute_command(t))}


def write_bag(name: str, storage: StoragePlugin, compression: CompressionMode, build_messages: Callable[[float], dict[str, Any]]) -> None:
    writer = Writer(Path("bags") / name, version=9, storage_plugin=storage)
    writer.set_compression(compression, CompressionFormat.ZSTD)
    with writer:
        connections = {topic: writer.add_connection(topic, message.__msgtype__, typestore=STORE) for topic, message in build_messages(0).items()}
        for k in range(40):
            for topic, message in build_messages(k / 20).items():
                payload = STORE.serialize_cdr(message, message.__msgtype__, little_endian=topic != "/uav/reference")
                # The wall clock runs twice as fast as the stamps.
                writer.write(connections[topic], WALL_CLOCK_START * 10**9 + k * 10**8, payload)
    (Path("bags") / name / "metadata.yaml").unlink()


write_bag("odometry", StoragePlugin.MCAP, CompressionMode.STORAGE, build_odometry_messages)
write_bag("mavros", StoragePlugin.SQLITE3, CompressionMode.FILE, build_mavros_messages)
write_bag("px4", StoragePlugin.MCAP, CompressionMode.FILE, build_px4_messages)
write_bag("arrays", StoragePlugin.MCAP, CompressionMode.MESSAGE, build_array_messages)
