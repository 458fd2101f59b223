"""Flies the demo through each kind of reference with rclpy, and exits with an error if the vehicle does not follow."""

import math
from collections.abc import Callable

import rclpy
from control_msgs.msg import MultiDOFStateStamped
from geometry_msgs.msg import PoseStamped, TransformStamped, Twist, TwistStamped
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, qos_profile_sensor_data
from std_srvs.srv import Trigger
from tf2_msgs.msg import TFMessage

TIMEOUT = 60.0  # s of simulation time


class Client(Node):
    def __init__(self) -> None:
        super().__init__("client")
        self.time = 0.0
        self.position = self.velocity = [math.nan] * 3
        self.create_subscription(MultiDOFStateStamped, "prodr/controller_state", self.handle_state, 1)
        retained = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
        self.static_tf = self.create_publisher(TFMessage, "tf_static", retained)
        self.reference = self.create_publisher(PoseStamped, "reference", 1)

    def handle_state(self, message: MultiDOFStateStamped) -> None:
        self.time = message.header.stamp.sec + message.header.stamp.nanosec * 1e-9
        self.position = [dof.feedback for dof in message.dof_states[:3]]
        self.velocity = [dof.feedback_dot for dof in message.dof_states[:3]]

    def wait_until(self, condition: str, done: Callable[[], bool], action: Callable[[], None] | None = None) -> None:
        deadline = math.inf
        while not done():
            if self.time > deadline:
                raise TimeoutError(f"{condition}: the position is {self.position} and the velocity {self.velocity}")
            if action is not None:
                action()
            rclpy.spin_once(self, timeout_sec=0.1)
            if self.time > 0:
                deadline = min(deadline, self.time + TIMEOUT)
        print(f"t = {self.time:.1f} s: {condition}")

    def wait_for_position(self, condition: str, *position: float) -> None:
        self.wait_until(condition, lambda: math.dist(self.position, position) < 0.08 and self.is_at_rest())

    def is_at_rest(self) -> bool:
        return math.hypot(*self.velocity) < 0.05

    def publish_odom_origin(self, x: float) -> None:
        transform = TransformStamped(child_frame_id="odom")
        transform.header.frame_id, transform.transform.translation.x = "map", x
        self.static_tf.publish(TFMessage(transforms=[transform]))

    def publish_goal(self, frame: str, x: float, z: float) -> None:
        goal = PoseStamped()
        goal.header.frame_id, goal.pose.position.x, goal.pose.position.z = frame, x, z
        self.reference.publish(goal)

    def fly_velocity(self, message: object, *expected: float) -> None:
        publisher = self.create_publisher(type(message), "cmd_vel", qos_profile_sensor_data)
        self.wait_until(
            f"cmd_vel as {type(message).__name__}",
            lambda: math.dist(self.velocity, expected) < 0.05,
            lambda: publisher.publish(message),
        )
        self.destroy_publisher(publisher)
        self.wait_until("braking", self.is_at_rest)


def main() -> None:
    rclpy.init()
    client = Client()
    client.publish_odom_origin(5.0)
    client.wait_for_position("take-off", 0, 0, 2)
    client.wait_until("a subscriber", lambda: client.reference.get_subscription_count() > 0)
    client.publish_goal("map", 6.0, 2.0)
    client.wait_for_position("a goal in map", 1, 0, 2)
    client.publish_odom_origin(4.5)
    client.wait_for_position("a correction of map to odom", 1.5, 0, 2)
    client.publish_goal("base_link", 1.0, 0.0)
    client.wait_for_position("a goal 1 m ahead", 2.5, 0, 2)

    unstamped, stamped = Twist(), TwistStamped()
    unstamped.linear.y, stamped.header.frame_id, stamped.twist.linear.x = 1.0, "map", -1.0
    client.fly_velocity(unstamped, 0, 1, 0)
    client.fly_velocity(stamped, -1, 0, 0)

    land = client.create_client(Trigger, "prodr/land")
    client.wait_until("the service", land.service_is_ready)
    land.call_async(Trigger.Request())
    client.wait_until("landing", lambda: client.position[2] < 0.1 and client.is_at_rest())


if __name__ == "__main__":
    main()
