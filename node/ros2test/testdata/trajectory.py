"""Publishes a trajectory of argv[1] points every 5 s."""

import sys

import rclpy
from builtin_interfaces.msg import Duration
from geometry_msgs.msg import Transform, Twist, Vector3
from trajectory_msgs.msg import MultiDOFJointTrajectory, MultiDOFJointTrajectoryPoint


def main() -> None:
    transforms, twists = [Transform(translation=Vector3(x=0.25, z=2.0))], [Twist()]
    points = [
        MultiDOFJointTrajectoryPoint(
            transforms=transforms, velocities=twists, accelerations=twists, time_from_start=Duration(sec=index)
        )
        for index in range(int(sys.argv[1]))
    ]
    rclpy.init()
    node = rclpy.create_node("planner")
    publisher = node.create_publisher(MultiDOFJointTrajectory, "trajectory", 1)
    trajectory = MultiDOFJointTrajectory(points=points)
    node.create_timer(5.0, lambda: publisher.publish(trajectory))
    rclpy.spin(node)


if __name__ == "__main__":
    main()
