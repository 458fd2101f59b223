"""ProDR beside a running MAVROS. See docs/mavros.md.

    ros2 launch prodr mavros.launch.py autopilot:=ardupilot

It also takes the arguments of prodr.launch.py.
"""

from pathlib import Path

from launch import Action, LaunchContext, LaunchDescription
from launch.launch_description_sources import load_python_launch_file_as_module

base = load_python_launch_file_as_module(str(Path(__file__).with_name("prodr.launch.py")))

MAVROS_NAMES = (
    "local_position/odom", "imu/data_raw", "state", "extended_state", "estimator_status", "cmd/command",
    "setpoint_raw/local", "setpoint_raw/attitude", "setpoint_raw/target_attitude",
)


def create_actions(values: dict[str, str], _: LaunchContext) -> list[Action]:
    preset = base.CONFIG_DIRECTORY / f"mavros_{values['autopilot']}.yaml"
    remappings = [(f"mavros/{name}", f"{values['mavros']}/{name}") for name in MAVROS_NAMES]
    return [base.create_node(values | {"params": values["params"] or str(preset)}, remappings)]


def generate_launch_description() -> LaunchDescription:
    arguments = base.list_node_arguments("") | {
        "autopilot": base.Argument(None, "what MAVROS is connected to", ["px4", "ardupilot"]),
        "mavros": base.Argument("mavros", "the namespace of MAVROS's topics"),
        "params": base.Argument("", "parameter file; empty is the autopilot's preset"),
    }
    return base.describe_launch(arguments, create_actions)
