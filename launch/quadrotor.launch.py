"""A quadrotor takes off and holds its position in gusts: Gazebo, the bridge and the ProDR node.

    ros2 launch prodr quadrotor.launch.py
    ros2 launch prodr quadrotor.launch.py compare:=true
    ros2 launch prodr quadrotor.launch.py vehicles:=uav1,uav2 trajectory:=eight

When one process exits, all stop.
"""

import json
import os
import posixpath
import shutil
import uuid
from pathlib import Path

from ament_index_python.packages import get_package_prefix, get_packages_with_prefixes
from launch import Action, LaunchContext, LaunchDescription
from launch.actions import ExecuteProcess, LogInfo, Shutdown
from launch.launch_description_sources import load_python_launch_file_as_module
from launch_ros.actions import Node

base = load_python_launch_file_as_module(str(Path(__file__).with_name("prodr.launch.py")))

DEFAULT_VEHICLE_NAME = "quad"
BASELINES = ["lqr", "tuned"]


def create_gazebo(values: dict[str, str], models: list[str], gui: bool, environment: dict[str, str]) -> Action:
    if shutil.which("gz") is None:
        raise RuntimeError(
            "Gazebo Harmonic is not installed (no `gz` on the PATH). Install ros-$ROS_DISTRO-ros-gz "
            "(Jazzy or later) or gz-harmonic (Humble), or fly without it: add sim:=embedded"
        )
    prodr = Path(get_package_prefix("prodr")) / "lib" / "prodr" / "prodr"
    load = base.parse_bool(values["load"])
    flags = {"load": load, "gui": gui, "vehicles": ",".join(models), "model": values["model"]}
    return ExecuteProcess(
        cmd=[str(prodr), "gazebo", "serve", *(f"--{name}={value}" for name, value in flags.items())],
        name="gazebo",
        additional_env=environment,
        output="screen",
        on_exit=Shutdown(reason="Gazebo has exited"),
    )


def create_simulator_node(values: dict[str, str], baselines: list[str], environment: dict[str, str]) -> Action:
    parameters: dict[str, str | bool] = {name: values[name] for name in ("wind", "trajectory", "vehicles", "params")}
    parameters |= {name: base.parse_bool(values[name]) for name in ("load", "imu")}
    parameters["baselines"] = ",".join(baselines)
    parameters["sensor.enabled"] = not baselines  # the baselines have no wind sensor
    if values["sim"] == "gazebo":
        parameters["model"] = values["model"]
    elif values["model"]:
        raise RuntimeError("model:= needs sim:=gazebo")
    # JSON is YAML, and its quotes keep a wind such as gust:speed=3 or 1.csv a string.
    encoded = {name: json.dumps(value, ensure_ascii=False) for name, value in parameters.items()}
    return Node(
        package="prodr",
        executable="prodr_gazebo" if values["sim"] == "gazebo" else "prodr_sim",
        namespace=values["namespace"] or None,
        ros_arguments=base.format_parameters(encoded),
        additional_env=environment,
        output="screen",
        on_exit=Shutdown(reason="the simulator's node has exited"),
    )


def create_rviz(namespace: str, remappings: list[tuple[str, str]]) -> Action:
    if "rviz2" not in get_packages_with_prefixes():
        raise RuntimeError("RViz is not installed. Install ros-$ROS_DISTRO-rviz2, or leave out rviz:=true")
    return Node(
        package="rviz2",
        executable="rviz2",
        namespace=namespace or None,
        arguments=["-d", str(base.CONFIG_DIRECTORY / "quadrotor.rviz")],
        parameters=[{"use_sim_time": True}],
        remappings=remappings,
        on_exit=Shutdown(reason="RViz has exited"),
    )


def create_actions(values: dict[str, str], context: LaunchContext) -> list[Action]:
    actions: list[Action] = []

    def should_open_window(name: str) -> bool:
        requested = bool(base.parse_bool(values[name]))
        if requested and not os.environ.get("DISPLAY"):
            actions.append(LogInfo(msg=f"DISPLAY is not set, so flying as with {name}:=false"))
            return False
        return requested

    vehicles = values["vehicles"].replace(",", " ").split()
    baselines = BASELINES if base.parse_bool(values["compare"]) else []
    # A unique partition isolates this Gazebo from all others.
    environment = {
        "GZ_PARTITION": os.environ.get("GZ_PARTITION") or f"prodr-{uuid.uuid4().hex[:8]}",
        "GZ_IP": os.environ.get("GZ_IP") or "127.0.0.1",
    }
    if values["sim"] == "gazebo":
        models = (vehicles or [DEFAULT_VEHICLE_NAME]) + baselines
        actions.append(create_gazebo(values, models, should_open_window("gui"), environment))
    actions.append(create_simulator_node(values, baselines, environment))

    # The clock is in the simulator's namespace and TF in each vehicle's, so that simulations do not interfere.
    clock = posixpath.join("/", context.launch_configurations.get("ros_namespace", ""), values["namespace"], "clock")
    remappings = [("/clock", clock), ("/tf", "tf"), ("/tf_static", "tf_static")]
    namespaces = [posixpath.join(values["namespace"], vehicle) for vehicle in vehicles] or [values["namespace"]]
    node_values = values | {"output": "rotor_speeds", "use_sim_time": "true", "required": "true"}
    parameters = {"arm_on_start": json.dumps(base.parse_bool(values["arm_on_start"]))}
    actions += [base.create_node(node_values | {"namespace": name}, remappings, parameters) for name in namespaces]
    if should_open_window("rviz"):
        actions.append(create_rviz(namespaces[0], remappings))
    return actions


def generate_launch_description() -> LaunchDescription:
    node_arguments = base.list_node_arguments("quadrotor.yaml")
    arguments = {
        "sim": base.Argument("gazebo", "the simulator; embedded needs no Gazebo", ["gazebo", "embedded"]),
        "gui": base.Argument("true", "open Gazebo's window, if there is a display", base.BOOLEANS),
        "rviz": base.Argument("false", "open RViz, if there is a display", base.BOOLEANS),
        "wind": base.Argument("gust", "calm, steady, gust, turbulence, regimes or a CSV file, as for prodr fly --wind"),
        "load": base.Argument("false", "sling 0.3 kg below each vehicle", base.BOOLEANS),
        "imu": base.Argument("false", "give each vehicle an IMU", base.BOOLEANS),
        "trajectory": base.Argument("hover", "hover, eight, steps, or none to publish your own"),
        "arm_on_start": base.Argument("true", "false waits for ~/arm and ~/takeoff", base.BOOLEANS),
        "compare": base.Argument("false", "also fly LQR and a tuned baseline, in the same wind", base.BOOLEANS),
        "vehicles": base.Argument("", "comma-separated namespaces, to fly several vehicles in one world"),
        "model": base.Argument("", "an SDF model to fly instead of the built-in quadrotor"),
        **{name: node_arguments[name] for name in ("params", "overrides", "learner", "namespace")},
    }
    return base.describe_launch(arguments, create_actions)
