package stress

import (
	"context"
	"math"

	"gonum.org/v1/gonum/num/quat"
	"gonum.org/v1/gonum/spatial/r3"

	"github.com/prodr/prodr/controller"
	"github.com/prodr/prodr/internal/runner"
	"github.com/prodr/prodr/sim"
	"github.com/prodr/prodr/sim/wind"
)

// A mission flies one scenario through the node's [runner.Runner], from disarmed to disarmed. It is
// the operator, and the runner's sink.
type mission struct {
	scenario scenario
	link     *faultyLink
	vehicle  *sim.Quadrotor
	clock    runner.ManualClock
	runner   *runner.Runner
	monitor  monitor

	// With output: acceleration the vehicle has its own attitude loop, on its own sensors. It keeps the
	// last command indefinitely, which is harder than an autopilot with a timeout.
	attitudeLoop *controller.InnerLoop
	command      controller.Command   // the last one published
	delayLine    []controller.Command // one per tick

	stage     int    // the index of the operator's next request
	home      r3.Vec // the estimated position at the take-off
	waypoints []controller.Waypoint
}

func newMission(cfg controller.Config, model *sim.Model, s scenario, faults *faultSource) (m *mission, err error) {
	cfg.Wiring.Output, cfg.Wiring.Shadow, cfg.Flight.ArmOnStart, cfg.Flight.TakeoffHeight = s.output, false, false, taskHeight
	s.airframe.Model = model
	m = &mission{scenario: s, link: newFaultyLink(faults), vehicle: sim.NewQuadrotor(s.airframe)}
	m.link.samplePeriod, m.link.driftVelocity = s.samplePeriod, s.drift
	m.vehicle.SetSurroundings(&m.scenario.surroundings)
	m.delayLine = make([]controller.Command, int(math.Round(s.delay/sim.Tick))+1)
	if m.runner, err = runner.New(cfg, runner.Options{Clock: &m.clock}); err != nil {
		return nil, err
	}
	m.runner.SetSink(m)
	m.monitor = monitor{cfg: m.runner.Controller().Design().Config, scenario: &m.scenario}
	m.monitor.classifyThrust()
	if s.output == controller.OutputAcceleration {
		if m.attitudeLoop, err = controller.NewInnerLoop(cfg); err == nil {
			err = m.runner.Arm(false)
		}
	}
	return m, err
}

// Publish implements [runner.Sink].
func (m *mission) Publish(command *runner.Command) {
	copyCommand(&m.command, &command.Quadrotor)
	m.monitor.checkCommand(&m.command)
}

func copyCommand(dst, src *controller.Command) {
	dst.Acceleration, dst.Yaw, dst.Rotors = src.Acceleration, src.Yaw, append(dst.Rotors[:0], src.Rotors...)
}

// fly runs the mission until the vehicle has disarmed or crashed. onSample may be nil.
func (m *mission) fly(ctx context.Context, seed uint64, onSample func(sim.Sample) error) error {
	windModel, err := wind.Parse(m.scenario.wind)
	if err != nil {
		return err
	}
	windAt, sensor := windModel.Start(seed), sim.NewSensor(sim.DefaultNoise, seed)
	for tick := 0; !m.monitor.isFinished(); tick++ {
		s := sim.Sample{Time: float64(tick) * sim.Tick, Truth: m.vehicle.State()}
		s.Measured, s.Wind, m.clock.Time = sensor.Measure(s.Truth), windAt(s.Time), sim.Stamp(s.Time)
		m.operate(s.Time, r3.Add(s.Truth.Position, m.link.getPositionError()))
		for _, odometry := range m.link.transmit(s.Measured.Odometry(s.Time)) {
			s.Command.Updated = m.runner.UpdateOdometry(odometry) == controller.Stepped || s.Command.Updated
		}
		m.runner.CheckTimeout()
		if s.Command.Updated {
			m.describeStep(&s)
			if m.monitor.scoreStep(&s); onSample != nil {
				if err := onSample(s); err != nil {
					return err
				}
			}
		}
		m.monitor.checkTick(&s, m.runner.Quadrotor(), &m.command)
		if err := m.vehicle.Step(m.computeRotorSpeeds(tick, &s), s.Wind); err != nil {
			return err
		}
	}
	return ctx.Err()
}

// describeStep fills in the command and the controller's own reference, less the estimator's error,
// which no controller can correct.
func (m *mission) describeStep(s *sim.Sample) {
	status := m.runner.Controller().Status()
	s.Reference.Position = r3.Sub(r3.Vec{X: status.Reference[0], Y: status.Reference[1], Z: status.Reference[2]}, m.link.getPositionError())
	s.Command.Acceleration, s.Command.SafeRadius, s.Command.Status = m.command.Acceleration, status.Radius, status.Mode.String()
	s.Command.Feedforward = r3.Vec{X: status.Feedforward[0], Y: status.Feedforward[1], Z: status.Feedforward[2]}
}

func (m *mission) computeRotorSpeeds(tick int, s *sim.Sample) []float64 {
	copyCommand(&m.delayLine[tick%len(m.delayLine)], &m.command)
	command := &m.delayLine[(tick+1)%len(m.delayLine)]
	if m.attitudeLoop == nil {
		return command.Rotors
	}
	if s.Time < takeOffTime { // The vehicle's own arming switch.
		return m.attitudeLoop.Stop()
	}
	return m.attitudeLoop.Rotors(command.Acceleration, command.Yaw, s.Measured.Odometry(s.Time))
}

// operate makes the operator's next request once it is due, and repeats one that is refused.
// estimate is the position that the operator reads.
func (m *mission) operate(t float64, estimate r3.Vec) {
	schedule := [...]float64{0, armTime, takeOffTime, taskTime, returnTime, landTime}
	if m.stage == len(schedule) || t < schedule[m.stage] {
		return
	}
	var err error
	switch level := (quat.Number{Real: 1}); schedule[m.stage] {
	case 0: // A reference from before the arming must not start a take-off.
		m.runner.SetPose(r3.Vec{Z: taskHeight}, level)
	case armTime:
		if err = m.runner.Arm(true); err == nil && m.scenario.task == "hover" { // Nor must one that the estimate drifts away from.
			m.runner.SetPose(r3.Sub(estimate, r3.Vec{Z: 0.5 + m.link.jump.Z}), level)
		}
	case takeOffTime:
		m.home, m.link.driftVelocity, m.monitor.takeOffRequested = estimate, r3.Vec{}, true
		err = m.runner.TakeOff()
	case taskTime:
		m.startTask()
	case returnTime:
		m.runner.SetPose(r3.Add(m.home, r3.Vec{Z: taskHeight}), level)
	case landTime:
		m.monitor.landingRequested = true
		err = m.runner.Land()
	}
	if err == nil {
		m.stage++
	}
}

func (m *mission) startTask() {
	switch m.scenario.task {
	case "goal":
		m.runner.SetPose(r3.Add(m.home, m.scenario.goal), quat.Number{Real: 1})
	case "eight":
		const climbTime, spacing = 4, 0.1 // s; the path's own climb is skipped
		path := sim.Eight
		path.Start, path.Height = m.home, m.home.Z+taskHeight
		for i := range int((returnTime-taskTime)/spacing) + 10 {
			t := spacing * float64(i)
			point := path.At(climbTime + t)
			m.waypoints = append(m.waypoints, controller.Waypoint{Stamp: sim.Stamp(t), Position: point.Position, Velocity: point.Velocity})
		}
		m.runner.SetTrajectory(m.waypoints, 0)
	}
}
