"""ProDR beside PX4's uXRCE-DDS agent. See docs/px4.md.

    ros2 launch prodr px4.launch.py namespace:=px4_1

It takes the arguments of prodr.launch.py. The node's namespace must be PX4's.
"""

from pathlib import Path

from launch import LaunchDescription
from launch.launch_description_sources import load_python_launch_file_as_module

base = load_python_launch_file_as_module(str(Path(__file__).with_name("prodr.launch.py")))


def generate_launch_description() -> LaunchDescription:
    return base.describe_launch(base.list_node_arguments("px4.yaml"), lambda values, _: [base.create_node(values)])
