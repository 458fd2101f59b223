"""An rclpy node that replies to each Odometry on state with an Actuators on command."""

import rclpy
from actuator_msgs.msg import Actuators
from nav_msgs.msg import Odometry
from rclpy.qos import QoSProfile, ReliabilityPolicy


def main() -> None:
    rclpy.init()
    node = rclpy.create_node("echo")
    publisher = node.create_publisher(Actuators, "command", 1)
    command = Actuators(velocity=[700.0] * 4)

    def publish_command(state: Odometry) -> None:
        command.header = state.header
        publisher.publish(command)

    qos = QoSProfile(depth=1, reliability=ReliabilityPolicy.BEST_EFFORT)
    node.create_subscription(Odometry, "state", publish_command, qos)
    rclpy.spin(node)


if __name__ == "__main__":
    main()
