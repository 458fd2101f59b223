# A 2 kg quadrotor: the vehicle of `prodr fly` and of the Gazebo world.
# For your own, set the model and the limits. The gains are tuned in flight.
# docs/parameters.md has the other parameters.
/**:
  ros__parameters:
    rate: 50.0            # Hz
    output: rotor_speeds  # or acceleration, for an autopilot
    model:
      kind: quadrotor
      mass: 2.0           # kg
      # The airframe's constants are needed for rotor_speeds only.
      inertia: [0.022, 0.022, 0.04] # kg m²
      arm: 0.18                     # m, from the centre to a rotor along x, and along y
      motor_constant: 1.0e-5        # N s²/rad²: a rotor's thrust over its speed squared
      moment_constant: 0.016        # m: a rotor's drag torque over its thrust
    limits:
      tilt: 0.6           # rad
      thrust: 48.0        # N, all rotors together
