# PX4 1.15 to 1.18 over its own DDS topics. See docs/px4.md.
# Set mass, tilt and thrust for your vehicle. The lag and the stiffness tune themselves in flight.
/**:
  ros__parameters:
    autopilot: px4
    rate: 50.0                  # Hz
    model:
      kind: quadrotor
      mass: 2.0                 # kg
      lag: [0.19, 0.19, 0.05]   # s, along x, y and z: the autopilot's attitude loop and the motors
      delay: [0.08, 0.08, 0.02] # s: the link, both ways, and the rest of that loop
    limits:
      tilt: 0.5                 # rad; keep it within MPC_TILTMAX_AIR
      thrust: 32.0              # N, all rotors together
