/**:
  ros__parameters:
    rate: 50
    model:
      a: [1.0, 0.02, 0.0, 1.0]
      b: [0.0002, 0.02]
    cost:
      state: [16.0, 2.0]
      input: [1.0]
    limits:
      min: [-6.0]
      max: [6.0]
