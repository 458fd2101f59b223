# A cart-pole under ros2_control, balanced upright. See docs/ros2_control.md.
# The cart has M = 1 kg; the pole is m = 0.2 kg on a light rod of l = 1 m.
/**:
  ros__parameters:
    # The state is the cart's position (m), the pole's angle (rad from upright,
    # towards positive position), and their velocities. The input is the cart's force (N).
    joints: [cart, pole]
    rate: 100.0      # Hz: the controller manager's update_rate
    model:
      continuous: true
      a: [0.0,  0.0,   1.0, 0.0,
          0.0,  0.0,   0.0, 1.0,
          0.0, -1.962, 0.0, 0.0,   # -m g / M
          0.0, 11.772, 0.0, 0.0]   # (M + m) g / (M l)
      b: [0.0, 0.0, 1.0, -1.0]     # 1 / M and -1 / (M l)
      delay: [0.01]  # s: a command acts from the next update
    cost:
      state: [100.0, 100.0, 1.0, 1.0]
      input: [1.0]
    limits:
      min: [-20.0]   # N
      max: [20.0]
