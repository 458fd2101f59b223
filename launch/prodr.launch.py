"""The ProDR node alone, to run or to include from another launch file.

    ros2 launch prodr prodr.launch.py params:=robot.yaml state_topic:=/odom command_topic:=/accel

Parameters come from `params`, then from `overrides`, then from the arguments below.
The package's other launch files import this one's functions.
"""

import inspect
from collections.abc import Callable, Iterable
from typing import NamedTuple

from ament_index_python.packages import get_package_share_path
from launch import Action, LaunchContext, LaunchDescription
from launch.actions import DeclareLaunchArgument, GroupAction, IncludeLaunchDescription, OpaqueFunction, Shutdown
from launch.utilities import normalize_to_list_of_substitutions, perform_substitutions
from launch_ros.actions import Node

CONFIG_DIRECTORY = get_package_share_path("prodr") / "config"
TOPICS = ("state", "pose", "twist", "imu", "command", "reference", "trajectory", "cmd_vel", "disturbance")
BOOLEANS = ["true", "false", "True", "False", "1", "0"]


class Argument(NamedTuple):
    default: str | None
    description: str
    choices: list[str] | None = None


def list_node_arguments(preset: str) -> dict[str, Argument]:
    """Return the arguments that create_node reads. `preset` is the default parameter file, in config/."""
    return {
        "params": Argument(str(CONFIG_DIRECTORY / preset), "parameter file"),
        "overrides": Argument("", "a second parameter file, which takes precedence"),
        "name": Argument("prodr", "node name"),
        "namespace": Argument("", "node namespace"),
        "learner": Argument("", "fast, paper or none; empty keeps the file's"),
        "output": Argument("", "the parameter output; empty keeps the file's"),
        "use_sim_time": Argument("", "true to follow /clock; empty keeps the file's"),
        "required": Argument("false", "stop the whole launch when the node exits", BOOLEANS),
        **{f"{topic}_topic": Argument("", f"where to remap `{topic}`") for topic in TOPICS},
    }


def parse_bool(value: str) -> bool:
    return value.lower() in ("true", "1")


def format_parameters(parameters: dict[str, str]) -> list[str]:
    """Return -p arguments, which the node types as ROS does and which take precedence over files."""
    return [word for name, value in parameters.items() for word in ("-p", f"{name}:={value}")]


def create_node(
    values: dict[str, str], remappings: Iterable[tuple[str, str]] = (), parameters: dict[str, str] | None = None
) -> Node:
    """Return the control node for the values of list_node_arguments. A missing value counts as empty."""
    files = [values[name] for name in ("params", "overrides") if values.get(name)]
    settings = {name: values[name] for name in ("learner", "output", "use_sim_time") if values.get(name)}
    topics = [(topic, values[f"{topic}_topic"]) for topic in TOPICS if values.get(f"{topic}_topic")]
    return Node(
        package="prodr",
        executable="prodr_node",
        name=values.get("name") or "prodr",
        namespace=values.get("namespace") or None,
        # Not Node's `parameters`: launch would skip a missing file, and the node would fly on defaults.
        ros_arguments=[word for file in files for word in ("--params-file", file)]
        + format_parameters(settings | (parameters or {})),
        remappings=[*topics, *remappings],
        output="screen",
        on_exit=Shutdown(reason="the controller has exited") if parse_bool(values.get("required", "")) else None,
    )


def find_passed_arguments(context: LaunchContext) -> set[str]:
    """Return the names of the arguments given to the running launch file, by its include or on the command line.

    The context does not distinguish them from the launch configurations of parent files, so they are read from the
    nearest IncludeLaunchDescription on the call stack. Without one, every launch configuration counts as passed.
    """
    for frame_info in inspect.stack(context=0):
        for value in list(frame_info.frame.f_locals.values()):
            if isinstance(value, IncludeLaunchDescription):
                names = (normalize_to_list_of_substitutions(name) for name, _ in value.launch_arguments)
                return {perform_substitutions(context, name) for name in names}
    return set(context.launch_configurations)


def describe_launch(
    arguments: dict[str, Argument], create_actions: Callable[[dict[str, str], LaunchContext], list[Action]]
) -> LaunchDescription:
    """Declare arguments in a scope of their own, and call create_actions with their values.

    A parent's launch configuration of the same name is not inherited, except use_sim_time, which is global by
    convention. No default is visible to the parent afterwards.
    """

    def drop_inherited_values(context: LaunchContext) -> None:
        for name in arguments.keys() - find_passed_arguments(context) - {"use_sim_time"}:
            context.launch_configurations.pop(name, None)

    def start(context: LaunchContext) -> list[Action]:
        return create_actions({name: context.launch_configurations[name] for name in arguments}, context)

    declarations = [
        DeclareLaunchArgument(name, default_value=default, description=description, choices=choices)
        for name, (default, description, choices) in arguments.items()
    ]
    group = [OpaqueFunction(function=drop_inherited_values), *declarations, OpaqueFunction(function=start)]
    return LaunchDescription([GroupAction(group)])


def generate_launch_description() -> LaunchDescription:
    return describe_launch(list_node_arguments("quadrotor.yaml"), lambda values, _: [create_node(values)])
