# ArduCopter through MAVROS. See docs/mavros.md for the parameters to set in ArduPilot.
# Set mass, tilt and thrust for your vehicle. The lag and the stiffness tune themselves in flight.
/**:
  ros__parameters:
    autopilot: mavros_ardupilot
    rate: 50.0                  # Hz: ask ArduPilot for odometry at this rate
    model:
      kind: quadrotor
      mass: 2.0                 # kg
      lag: [0.18, 0.18, 0.04]   # s, along x, y and z: the autopilot's attitude loop and the motors
      delay: [0.07, 0.07, 0.03] # s: the link, both ways, and the rest of that loop
    limits:
      tilt: 0.5                 # rad; keep it within ATC_ANGLE_MAX
      thrust: 32.0              # N, all rotors together
      rate: [3.5, 3.5, 5.0]     # m/s³: the horizontal jerk limit / √2, twice, and the vertical one
