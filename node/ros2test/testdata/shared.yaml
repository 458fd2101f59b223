# A file that several nodes share.
/**:
  ros__parameters:
    robot_name: uav1
    qos_overrides:
      /command:
        publisher:
          reliability: best_effort
