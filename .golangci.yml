version: "2"
run:
  timeout: 20m
  allow-serial-runners: true
linters:
  default: standard # errcheck, govet, ineffassign, staticcheck, unused
  enable:
    - copyloopvar
    - depguard
    - errorlint
    - nolintlint
    - unconvert
  settings:
    # Imports run downwards. A rule lists the packages of one layer, lowest first, and denies the layers above.
    # Tests are exempt, because they drive the lower layers with the simulators.
    depguard:
      rules:
        foundation: # models, mathematics, files and messages
          files:
            - "!$test"
            - "${base-path}/config/**"
            - "${base-path}/msgs/**"
            - "${base-path}/internal/allocation/**"
            - "${base-path}/internal/background/**"
            - "${base-path}/internal/chart/**"
            - "${base-path}/internal/frames/**"
            - "${base-path}/internal/likelihood/**"
            - "${base-path}/internal/linalg/**"
            - "${base-path}/internal/lti/**"
            - "${base-path}/internal/metrics/**"
            - "${base-path}/internal/nettest/**"
            - "${base-path}/internal/outfile/**"
            - "${base-path}/internal/param/**"
            - "${base-path}/internal/rosparam/**"
            - "${base-path}/internal/table/**"
            - "${base-path}/internal/testutil/**"
          deny:
            - &cgo { pkg: C$, desc: only the node uses cgo }
            - &prodr { pkg: github.com/prodr/prodr/prodr, desc: a higher layer }
            - &autopilot { pkg: github.com/prodr/prodr/internal/autopilot, desc: a higher layer }
            - &limits { pkg: github.com/prodr/prodr/internal/limits, desc: a higher layer }
            - &lqr { pkg: github.com/prodr/prodr/internal/lqr, desc: a higher layer }
            - &multirotor { pkg: github.com/prodr/prodr/internal/multirotor, desc: a higher layer }
            - &trajectory { pkg: github.com/prodr/prodr/internal/trajectory, desc: a higher layer }
            - &flightlog { pkg: github.com/prodr/prodr/flightlog, desc: a higher layer }
            - &adaptation { pkg: github.com/prodr/prodr/internal/adaptation, desc: a higher layer }
            - &attitude { pkg: github.com/prodr/prodr/internal/attitude, desc: a higher layer }
            - &autotune { pkg: github.com/prodr/prodr/internal/autotune, desc: a higher layer }
            - &baseline { pkg: github.com/prodr/prodr/internal/baseline, desc: a higher layer }
            - &estimation { pkg: github.com/prodr/prodr/internal/estimation, desc: a higher layer }
            - &feedforward { pkg: github.com/prodr/prodr/internal/feedforward, desc: a higher layer }
            - &fusion { pkg: github.com/prodr/prodr/internal/fusion, desc: a higher layer }
            - &regulator { pkg: github.com/prodr/prodr/internal/regulator, desc: a higher layer }
            - &report { pkg: github.com/prodr/prodr/internal/report, desc: a higher layer }
            - &supervisor { pkg: github.com/prodr/prodr/internal/supervisor, desc: a higher layer }
            - &controller { pkg: github.com/prodr/prodr/controller, desc: a higher layer }
            - &identify { pkg: github.com/prodr/prodr/identify, desc: a higher layer }
            - &replay { pkg: github.com/prodr/prodr/replay, desc: a higher layer }
            - &nodeconfig { pkg: github.com/prodr/prodr/internal/nodeconfig, desc: a higher layer }
            - &runner { pkg: github.com/prodr/prodr/internal/runner, desc: a higher layer }
            - &shadow { pkg: github.com/prodr/prodr/internal/shadow, desc: a higher layer }
            - &node { pkg: github.com/prodr/prodr/node, desc: a higher layer }
            - &sim { pkg: github.com/prodr/prodr/sim, desc: a higher layer }
            - &experiment { pkg: github.com/prodr/prodr/internal/experiment, desc: a higher layer }
        algorithms: # design, learning and vehicle descriptions
          files:
            - "!$test"
            - "${base-path}/prodr/**"
            - "${base-path}/internal/autopilot/**"
            - "${base-path}/internal/limits/**"
            - "${base-path}/internal/lqr/**"
            - "${base-path}/internal/multirotor/**"
            - "${base-path}/internal/trajectory/**"
          deny: [*cgo, *flightlog, *adaptation, *attitude, *autotune, *baseline, *estimation, *feedforward, *fusion,
            *regulator, *report, *supervisor, *controller, *identify, *replay, *nodeconfig, *runner, *shadow,
            *node, *sim, *experiment]
        stages: # the stages of a control step, the baselines and the log formats
          files:
            - "!$test"
            - "${base-path}/flightlog/**"
            - "${base-path}/internal/adaptation/**"
            - "${base-path}/internal/attitude/**"
            - "${base-path}/internal/autotune/**"
            - "${base-path}/internal/baseline/**"
            - "${base-path}/internal/estimation/**"
            - "${base-path}/internal/feedforward/**"
            - "${base-path}/internal/fusion/**"
            - "${base-path}/internal/regulator/**"
            - "${base-path}/internal/report/**"
            - "${base-path}/internal/supervisor/**"
          deny: [*cgo, *controller, *identify, *replay, *nodeconfig, *runner, *shadow, *node, *sim, *experiment]
        controller: # the facade over the stages
          files:
            - "!$test"
            - "${base-path}/controller/**"
          deny: [*cgo, *identify, *replay, *nodeconfig, *runner, *shadow, *node, *sim, *experiment]
        runner: # what drives a controller, from live data or from a log
          files:
            - "!$test"
            - "${base-path}/identify/**"
            - "${base-path}/replay/**"
            - "${base-path}/internal/nodeconfig/**"
            - "${base-path}/internal/runner/**"
            - "${base-path}/internal/shadow/**"
          deny: [*cgo, *node, *sim, *experiment]
        simulation: # runs without ROS; sim/simnode is its ROS wrapper
          files: ["!$test", "${base-path}/sim/**", "${base-path}/internal/experiment/**", "!${base-path}/sim/simnode/**"]
          deny: [*cgo, *node]
formatters:
  enable:
    - gofmt
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
