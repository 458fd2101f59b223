package sim

import (
	"fmt"
	"math"
	"strings"
	"time"

	"gonum.org/v1/gonum/spatial/r3"

	"github.com/prodr/prodr/config"
	"github.com/prodr/prodr/controller"
	"github.com/prodr/prodr/internal/baseline"
	"github.com/prodr/prodr/internal/rosparam"
	"github.com/prodr/prodr/internal/runner"
)

// The names that NewController knows.
const (
	ProDR    = "prodr"
	LQR      = "lqr"      // the same controller, with no learner
	PID      = "pid"      // with PIDGains
	Observer = "observer" // with ObserverGains
)

// ControllerNames lists the names that NewController knows.
var ControllerNames = []string{ProDR, LQR, PID, Observer}

// NewController returns a controller for one flight. All take their rate, limits and airframe from cfg.
func NewController(name string, cfg controller.Config) (Controller, error) {
	switch name {
	case ProDR:
		return NewProDRController(cfg)
	case LQR:
		cfg.Learner = controller.None
		return NewProDRController(cfg)
	case PID:
		return NewPIDController(cfg, baseline.PIDGains)
	case Observer:
		return NewPIDController(cfg, baseline.ObserverGains)
	}
	return nil, fmt.Errorf("there is no pilot %q; choose among %s, or in prodr fly %s", name, strings.Join(ControllerNames, ", "), strings.Join(CascadeNames, ", "))
}

// LoadConfig reads a quadrotor's parameter file. The empty path gives the built-in preset.
func LoadConfig(path string) (controller.Config, error) {
	if path == "" {
		values, err := rosparam.Parse(config.Quadrotor)
		if err != nil {
			return controller.Config{}, err
		}
		return controller.Parse(values)
	}
	cfg, err := controller.Load(path)
	if err == nil && cfg.Model.Kind != controller.KindQuadrotor {
		err = fmt.Errorf("%s: model.kind must be %s to fly one", path, controller.KindQuadrotor)
	}
	return cfg, err
}

// Stamp turns a time in seconds into a stamp.
func Stamp(t float64) time.Duration { return time.Duration(math.Round(t * float64(time.Second))) }

// Odometry is the state as the controller takes it, at time t.
func (s State) Odometry(t float64) controller.Odometry {
	return controller.Odometry{
		Stamp: Stamp(t), Position: s.Position, Velocity: s.Velocity,
		Orientation: s.Orientation, AngularVelocity: s.AngularVelocity,
	}
}

// steering is an attitude loop that acts by feedback alone.
type steering struct{ inner *controller.InnerLoop }

// UpdateAttitude implements Controller.
func (s steering) UpdateAttitude(command Command, measured State) []float64 {
	return s.inner.Rotors(command.Acceleration, command.Yaw, measured.Odometry(0))
}

// ProDRController is the project's controller. It drives the same [runner.Runner] as the node, and
// sends it the path ahead as a trajectory.
type ProDRController struct {
	Controller *controller.Quadrotor
	OnCommand  func(controller.Command) // if set, is called with every command
	steering

	runner      *runner.Runner
	clock       runner.ManualClock
	command     Command
	renewalTime float64 // when the trajectory is next sent, s
	waypoints   []controller.Waypoint
}

// NewProDRController returns a controller for one flight.
func NewProDRController(cfg controller.Config) (*ProDRController, error) {
	inner, err := controller.NewInnerLoop(cfg)
	if err != nil {
		return nil, err
	}
	p := &ProDRController{steering: steering{inner}}
	cfg.Flight.ArmOnStart = true
	if p.runner, err = runner.New(cfg, runner.Options{Clock: &p.clock}); err != nil {
		return nil, err
	}
	p.Controller = p.runner.Quadrotor()
	return p, nil
}

// UpdatePosition implements Controller.
func (p *ProDRController) UpdatePosition(t float64, measured State, path Path) Command {
	if measured.HasIMU {
		p.Controller.UpdateIMU(controller.IMU{Stamp: Stamp(t), SpecificForce: measured.SpecificForce, AngularVelocity: measured.AngularVelocity})
	}
	return p.Deliver(t, path, measured.Odometry(t))
}

// UpdateAttitude implements Controller. With output: rotor_speeds it returns the controller's own, which
// Flight.Delay does not reach. Otherwise an [controller.InnerLoop] stands in for the autopilot.
func (p *ProDRController) UpdateAttitude(command Command, measured State) []float64 {
	if p.Controller.Design().Config.Wiring.Output == controller.OutputRotorSpeeds {
		return p.runner.Command().Quadrotor.Rotors
	}
	return p.steering.UpdateAttitude(command, measured)
}

// Deliver is UpdatePosition over a link that may fail: it takes whatever odometry arrived in this tick. In the
// failsafe nothing is sent to the attitude loop, which keeps its last command, as an autopilot does.
func (p *ProDRController) Deliver(t float64, path Path, arrived ...controller.Odometry) Command {
	p.clock.Time = Stamp(t)
	if t >= p.renewalTime {
		p.waypoints, p.renewalTime = path.AppendWaypoints(p.waypoints[:0], t), t+WaypointPeriod
		p.Controller.SetTrajectory(p.waypoints)
	}
	p.command.Updated = false
	for _, odometry := range arrived {
		outcome := p.runner.UpdateOdometry(odometry)
		if outcome != controller.Dropped {
			p.reportCommand()
		}
		if outcome == controller.Stepped {
			command, status := &p.runner.Command().Quadrotor, p.Controller.Status()
			p.command = Command{
				Acceleration: command.Acceleration, Yaw: command.Yaw, Updated: true,
				Feedforward: r3.Vec{X: status.Feedforward[0], Y: status.Feedforward[1], Z: status.Feedforward[2]},
				SafeRadius:  status.Radius, Residual: [6]float64(status.Residual),
				Status: status.Mode.String(), Grounded: p.Controller.Grounded(), Details: p.runner.GetLogDetails(),
			}
		}
	}
	if _, expired := p.runner.CheckTimeout(); expired {
		p.reportCommand()
	}
	return p.command
}

func (p *ProDRController) reportCommand() {
	if p.OnCommand != nil {
		p.OnCommand(p.runner.Command().Quadrotor)
	}
}
