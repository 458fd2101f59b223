# PX4 over a direct MAVLink connection. See docs/mavlink.md.
# Set mass, tilt, thrust and the URL for your vehicle.
/**:
  ros__parameters:
    autopilot: mavlink
    mavlink:
      url: udpin://127.0.0.1:14540  # PX4's simulator
    rate: 50.0                  # Hz: the node requests odometry at this rate
    model:
      kind: quadrotor
      mass: 2.0                 # kg
      lag: [0.19, 0.19, 0.05]   # s, along x, y and z: the autopilot's attitude loop and the motors
      delay: [0.08, 0.08, 0.02] # s: the link, both ways, and the rest of that loop
    limits:
      tilt: 0.5                 # rad; keep it within MPC_TILTMAX_AIR
      thrust: 32.0              # N, all rotors together
