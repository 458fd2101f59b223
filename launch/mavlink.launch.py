"""ProDR with a direct MAVLink connection to PX4 or ArduPilot. See docs/mavlink.md.

    ros2 launch prodr mavlink.launch.py autopilot:=ardupilot url:=serial:///dev/ttyACM0:921600

It also takes the arguments of prodr.launch.py.
"""

from pathlib import Path

from launch import Action, LaunchContext, LaunchDescription
from launch.launch_description_sources import load_python_launch_file_as_module

base = load_python_launch_file_as_module(str(Path(__file__).with_name("prodr.launch.py")))


def create_actions(values: dict[str, str], _: LaunchContext) -> list[Action]:
    preset = base.CONFIG_DIRECTORY / f"mavlink_{values['autopilot']}.yaml"
    parameters = {"mavlink.url": values["url"]} if values["url"] else {}
    return [base.create_node(values | {"params": values["params"] or str(preset)}, parameters=parameters)]


def generate_launch_description() -> LaunchDescription:
    arguments = base.list_node_arguments("") | {
        "autopilot": base.Argument(None, "the autopilot's firmware", ["px4", "ardupilot"]),
        "url": base.Argument("", "mavlink.url; empty keeps that of the parameter files"),
        "params": base.Argument("", "parameter file; empty is the autopilot's preset"),
    }
    return base.describe_launch(arguments, create_actions)
