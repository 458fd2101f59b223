"""ProDR between ros2_control's joint_state_broadcaster and a forward_command_controller.

    ros2 launch prodr ros2_control.launch.py params:=robot.yaml controller:=effort_controller

It also takes the arguments of prodr.launch.py. See docs/ros2_control.md.
"""

from pathlib import Path

from launch import Action, LaunchContext, LaunchDescription
from launch.launch_description_sources import load_python_launch_file_as_module

base = load_python_launch_file_as_module(str(Path(__file__).with_name("prodr.launch.py")))


def create_actions(values: dict[str, str], _: LaunchContext) -> list[Action]:
    command_topic = values["command_topic"] or f"{values['controller']}/commands"
    return [base.create_node(values | {"command_topic": command_topic})]


def generate_launch_description() -> LaunchDescription:
    arguments = base.list_node_arguments("cartpole.yaml") | {
        "controller": base.Argument("effort_controller", "the controller's name"),
        "state_topic": base.Argument("joint_states", "the topic of the joint states"),
        "command_topic": base.Argument("", "the topic of the commands; empty is the controller's"),
    }
    return base.describe_launch(arguments, create_actions)
