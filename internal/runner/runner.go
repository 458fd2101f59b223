// Package runner runs a controller against a clock: it owns the state timeout, the failsafe, the
// hand-over from an autopilot and the recording. The node, the simulators and the stress test all
// drive a [Runner], so they exercise the same safety logic.
//
// A Runner starts no goroutine and is not safe for concurrent use.
package runner

import (
	"time"

	"github.com/prodr/prodr/controller"
	"github.com/prodr/prodr/internal/autopilot"
)

// Controller is what [controller.Loop] and [controller.Quadrotor] have in common.
type Controller interface {
	Design() *controller.Design
	Timeout() time.Duration
	Time() time.Duration
	ExpectClockStep()
	Mode() controller.Mode
	Status() controller.Status
	GetSensorNoise() []float64
	NextEvent() (controller.Event, bool)
	Enable(on bool)
	Enabled() bool
	Reset()
	Apply(*controller.Plan) error
	SetApplied(u []float64) bool
}

// A Command is the output in force.
type Command struct {
	Input     []float64          // the model's input; for a quadrotor, the acceleration
	Quadrotor controller.Command // zero for a linear model
	Attitude  autopilot.Setpoint // for output: attitude on a sink
}

// A Sink delivers commands to the plant. The command is valid only during the call.
type Sink interface{ Publish(*Command) }

// A Logger takes messages for the operator.
type Logger interface {
	Infof(format string, a ...any)
	Warnf(format string, a ...any)
}

type discardLogger struct{}

func (discardLogger) Infof(string, ...any) {}
func (discardLogger) Warnf(string, ...any) {}

// Options are a runner's dependencies. Only Clock is required.
type Options struct {
	Clock Clock
	Log   Logger
	// TimeoutMargin starts the failsafe this much early, up to a tenth of the timeout, to allow
	// for a late call of [Runner.CheckTimeout].
	TimeoutMargin time.Duration
	// MeasureStepTime enables [Runner.StepTime].
	MeasureStepTime bool
}

// A Runner passes states to a controller, and its commands to a [Sink] or an [autopilot.Link].
type Runner struct {
	options    Options
	controller Controller
	loop       *controller.Loop      // nil for a quadrotor
	quadrotor  *controller.Quadrotor // nil for a linear model

	sink Sink
	// latching says that the plant keeps its last command indefinitely. It is then sent the failsafe
	// command, and a reply even to a dropped state. Otherwise the receiver is an autopilot, which is
	// sent nothing so that its own failsafe starts.
	latching bool
	link     autopilot.Link
	handover autopilot.Handover
	attitude autopilot.AttitudeConverter

	recorder      Recorder
	recordBuffers recordBuffers

	command       Command
	stamp         time.Duration // of the last accepted state
	time          time.Duration // the same, without the steps of its clock
	lastStateTime time.Duration // its arrival on the clock
	arrivalTime   time.Duration // of the current state
	stepTime      time.Duration
	mayStopRotors bool // the vehicle has been armed, or seen at rest
	loggedPhase   controller.FlightPhase
}

// New returns a runner around a new controller.
func New(cfg controller.Config, options Options) (*Runner, error) {
	return newRunner(cfg, options, false)
}

// newRunner leaves a quadrotor armed if inFlight is true.
func newRunner(cfg controller.Config, options Options, inFlight bool) (*Runner, error) {
	if options.Log == nil {
		options.Log = discardLogger{}
	}
	r := &Runner{options: options, lastStateTime: options.Clock.Now()}
	var err error
	if cfg.Model.Kind == controller.KindQuadrotor {
		r.quadrotor, err = controller.NewQuadrotor(cfg)
		r.controller, r.latching = r.quadrotor, cfg.Wiring.Output == controller.OutputRotorSpeeds
		r.attitude = autopilot.NewAttitudeConverter(estimateHoverThrust(cfg))
	} else {
		r.loop, err = controller.NewLoop(cfg)
		r.controller, r.latching = r.loop, true
	}
	if err == nil && r.quadrotor != nil && !inFlight {
		err = r.startPhases(cfg)
	}
	if err != nil {
		return nil, err
	}
	return r, nil
}

// SetSink directs commands to a plant. Without a sink they are only available from [Runner.Command].
func (r *Runner) SetSink(sink Sink) { r.sink = sink }

// Controller returns the controller, of either kind.
func (r *Runner) Controller() Controller { return r.controller }

// Loop returns a linear model's controller, or nil.
func (r *Runner) Loop() *controller.Loop { return r.loop }

// Quadrotor returns a quadrotor's controller, or nil.
func (r *Runner) Quadrotor() *controller.Quadrotor { return r.quadrotor }

// Command returns the command in force. The next update overwrites it.
func (r *Runner) Command() *Command { return &r.command }

// Stamp returns the stamp of the last accepted state.
func (r *Runner) Stamp() time.Duration { return r.stamp }

// StepTime returns the wall time that the controller took for the last state.
func (r *Runner) StepTime() time.Duration { return r.stepTime }

// UpdateState steps a linear model's controller, and publishes its command.
func (r *Runner) UpdateState(stamp time.Duration, x []float64) controller.Outcome {
	start := r.startUpdate()
	u, outcome := r.loop.Update(stamp, controller.Input{State: x})
	r.command.Input = append(r.command.Input[:0], u...)
	r.finishUpdate(stamp, x, outcome, start)
	return outcome
}

// UpdateOdometry steps a quadrotor's controller, and publishes its command.
func (r *Runner) UpdateOdometry(odometry controller.Odometry) controller.Outcome {
	start := r.startUpdate()
	command, outcome := r.quadrotor.Update(odometry)
	r.setQuadrotorCommand(command)
	if outcome != controller.Dropped {
		r.updateAutopilot(odometry)
	}
	r.finishUpdate(odometry.Stamp, r.quadrotor.State(), outcome, start)
	r.logReferenceError()
	r.logPhase()
	return outcome
}

func (r *Runner) setQuadrotorCommand(command controller.Command) {
	a := command.Acceleration
	r.command.Quadrotor, r.command.Input = command, append(r.command.Input[:0], a.X, a.Y, a.Z)
}

// startUpdate reads the clock before the command is published, since a simulator then advances it.
func (r *Runner) startUpdate() (start time.Time) {
	r.arrivalTime = r.options.Clock.Now()
	if r.options.MeasureStepTime {
		start = time.Now()
	}
	return start
}

// finishUpdate publishes the command before it records the step.
func (r *Runner) finishUpdate(stamp time.Duration, x []float64, outcome controller.Outcome, start time.Time) {
	if r.options.MeasureStepTime {
		r.stepTime = time.Since(start)
	}
	if outcome == controller.Dropped {
		r.RepeatCommand()
		return
	}
	r.stamp, r.time, r.lastStateTime = stamp, r.controller.Time(), r.arrivalTime
	r.publishCommand()
	if outcome == controller.Stepped && r.recorder != nil {
		r.recordStep(x)
	}
}

func (r *Runner) publishCommand() {
	if r.link != nil {
		r.sendSetpoint()
	} else if r.sink != nil && !r.isWithholdingCommands() {
		r.sink.Publish(&r.command)
	}
}

// RepeatCommand publishes the command in force again, if there is one and the plant latches it.
func (r *Runner) RepeatCommand() {
	if r.latching && r.controller.Mode() != controller.Waiting {
		r.publishCommand()
	}
}
