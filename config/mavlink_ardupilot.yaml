# ArduCopter over a direct MAVLink connection. See docs/mavlink.md for the parameters to set in ArduPilot.
# Set mass, tilt, thrust and the URL for your vehicle.
/**:
  ros__parameters:
    autopilot: mavlink
    mavlink:
      url: tcpout://127.0.0.1:5762  # ArduPilot's simulator
    output: attitude            # bypasses ArduPilot's jerk limit
    rate: 50.0                  # Hz: the node requests odometry at this rate
    model:
      kind: quadrotor
      mass: 2.0                 # kg
      lag: [0.18, 0.18, 0.04]   # s, along x, y and z: the autopilot's attitude loop and the motors
      delay: [0.07, 0.07, 0.02] # s: the link, both ways, and the rest of that loop
    limits:
      tilt: 0.5                 # rad; keep it within ATC_ANGLE_MAX
      thrust: 32.0              # N, all rotors together
