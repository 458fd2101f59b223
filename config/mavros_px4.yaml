# PX4 through MAVROS. See docs/mavros.md.
# Set mass, tilt and thrust for your vehicle. The lag and the stiffness tune themselves in flight.
/**:
  ros__parameters:
    autopilot: mavros_px4
    rate: 30.0                  # Hz: that of MAVROS's odometry
    model:
      kind: quadrotor
      mass: 2.0                 # kg
      lag: [0.19, 0.19, 0.05]   # s, along x, y and z: the autopilot's attitude loop and the motors
      delay: [0.09, 0.09, 0.03] # s: the link, both ways, and the rest of that loop
    limits:
      tilt: 0.5                 # rad; keep it within MPC_TILTMAX_AIR
      thrust: 32.0              # N, all rotors together
