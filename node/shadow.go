package node

import (
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/spatial/r3"

	"github.com/prodr/prodr/controller"
	"github.com/prodr/prodr/internal/shadow"
	"github.com/prodr/prodr/msgs"
	"github.com/prodr/prodr/node/ros"
	"github.com/prodr/prodr/replay"
)

// shadowMode connects a [shadow.Comparison] to another controller's command topic.
type shadowMode struct {
	node       *controlNode
	comparison *shadow.Comparison
	commands   *ros.Subscription
}

func newShadowMode(c *controlNode) (*shadowMode, error) {
	comparison, err := shadow.New(c.runner.Controller())
	return &shadowMode{node: c, comparison: comparison}, err
}

// restartComparison builds a new replay engine outside the mutex, and swaps it in.
func (s *shadowMode) restartComparison(cfg controller.Config) error {
	engine, err := replay.New(cfg)
	if err == nil {
		s.node.executor.run(func() { s.comparison.Engine = engine })
	}
	return err
}

// addCommand takes one of the other controller's commands, unless u is nil.
func (s *shadowMode) addCommand(u []float64) {
	if u != nil && !s.comparison.AddCommand(u) {
		s.node.log.Warnf("ignoring a command on %s: expected %d finite numbers", s.commands.Topic, s.node.runner.Controller().Design().Inputs)
	}
}

// newRotorDecoder returns the function that converts rotor speeds to an acceleration: their thrust,
// along the body's z axis.
func newRotorDecoder(c *controlNode) func(*msgs.Actuators) []float64 {
	model := c.runner.Controller().Design().Config.Model
	var u []float64
	return func(m *msgs.Actuators) []float64 {
		switch rotorCount := len(c.runner.Command().Quadrotor.Rotors); {
		case len(m.Velocity) != rotorCount:
			c.log.Warnf("ignoring a command with %d rotor speeds; expected %d", len(m.Velocity), rotorCount)
			return nil
		case c.runner.Controller().Mode() == controller.Waiting: // the attitude is unknown
			return nil
		}
		thrust := model.MotorConstant * floats.Dot(m.Velocity, m.Velocity)
		pose, _ := c.transforms.resolver.Pose()
		a := pose.RotateVector(r3.Vec{Z: thrust / model.Mass})
		u = append(u[:0], a.X, a.Y, a.Z-controller.Gravity)
		return u
	}
}

func (s *shadowMode) logSummary() {
	s.node.log.Infof("shadow: %v\n%s", s.comparison.Engine.Report(), replay.Caveat)
}

func (s *shadowMode) diagnose(r *report) {
	result := s.comparison.Engine.Report()
	r.addAge("shadow_command_age_s", s.commands)
	r.addValue("shadow_duration_s", result.Duration)
	r.addValue("shadow_flown_rms_error", result.Flown.RMSError)
	r.addValue("shadow_prodr_rms_error", result.ProDR.RMSError)
	r.addValue("shadow_flown_roughness", result.Flown.Roughness)
	r.addValue("shadow_prodr_roughness", result.ProDR.Roughness)
	if s.commands.Received() == 0 {
		r.addWarning("waiting for the other controller's commands on %s (%s)", s.commands.Topic, s.commands.Type)
	} else if result.Duration > 0 && s.node.log.isDue("shadow") {
		s.node.log.Infof("shadow: %v", result)
	}
}
