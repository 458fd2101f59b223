package controller

import (
	"fmt"
	"math"
	"reflect"

	"github.com/prodr/prodr/internal/feedforward"
	"github.com/prodr/prodr/internal/linalg"
	"github.com/prodr/prodr/internal/regulator"
	"github.com/prodr/prodr/internal/supervisor"
)

// Plan is all that a [Controller] computes once from a configuration. Making one takes
// milliseconds, and may be done on any goroutine; a plan serves one controller.
type Plan struct {
	// KeepActuators says that identified actuators are only reported, and never designed for.
	KeepActuators bool

	design *Design
	gains  gains

	failsafeCommand      []float64
	timeoutSteps         float64
	skippedOnTimeout     supervisor.Actions
	equilibriumProjector linalg.Sparse // for joints
	// isAdaptive is false where the learned command must differ from plain LQR's by q alone: under
	// the paper's learner, and in a safe set that the user has chosen.
	isAdaptive bool
	// allowsTrials is false for a multirotor, whose trim must not be withdrawn in flight, and under
	// the paper's learner, whose bound that would void.
	allowsTrials bool
}

// gains is the regulators and the learner that are in use together.
type gains struct {
	baseline *regulator.Regulator // plain LQR, on the configured actuators
	adapted  *regulator.Regulator // on the identified ones; baseline itself if they are the same

	learner        *feedforward.Learner // on adapted; nil for the learner none
	regret         *supervisor.RegretMonitor
	counterfactual *regulator.Counterfactual // of adapted
	negligibleLoss float64
	detuningLevel  int
	timeConstant   float64 // of the monitors, in steps
	loadSteps      float64 // the time constant of the mean load
}

// isIdentified reports whether the identified actuators differ from the configured ones.
func (g *gains) isIdentified() bool { return g.adapted != g.baseline }

// isInstant reports whether the model in use has no lag, delay or rate cost.
func (g *gains) isInstant() bool {
	return len(g.adapted.Design.Augmented.InputIndex) == 0 && !g.adapted.HasRateCost()
}

// minTimeConstant, in steps, leaves the monitors enough samples in each.
const minTimeConstant = 8

// NewPlan checks a configuration and prepares it.
func NewPlan(cfg Config) (*Plan, error) {
	d, err := NewDesign(cfg)
	if err != nil {
		return nil, err
	}
	return d.NewPlan()
}

// NewPlan prepares a design.
func (d *Design) NewPlan() (*Plan, error) {
	g, err := newGains(d, d)
	if err != nil {
		return nil, err
	}
	p := &Plan{
		design: d, gains: g, failsafeCommand: make([]float64, d.Inputs), timeoutSteps: d.getTimeout() * d.Config.Rate,
		isAdaptive:   d.Config.Learner == Fast && d.Config.SafeSet.Radius == 0,
		allowsTrials: d.Config.Learner == Fast && d.Config.Model.Kind == KindLinear,
	}
	for j := range p.failsafeCommand {
		p.failsafeCommand[j] = linalg.Clamp(0, d.Limiter.Low[j], d.Limiter.High[j])
	}
	copy(p.failsafeCommand, d.Config.Failsafe.Command)
	if d.Config.Model.Kind == KindQuadrotor {
		p.skippedOnTimeout = supervisor.ResetLearner // Without its trim, a heavy vehicle would sink after each dropout.
	}
	if len(d.Config.Wiring.Joints) > 0 {
		p.equilibriumProjector = linalg.NewSparse(d.Problem.Plant.ComputeEquilibriumProjector())
	}
	return p, nil
}

func newGains(baseline, adapted *Design) (g gains, err error) {
	newRegulator := func(d *Design) *regulator.Regulator {
		return regulator.New(d.Design, newApproach(d), d.Limiter.HalfRange)
	}
	g.baseline, g.regret, g.negligibleLoss = newRegulator(baseline), &supervisor.RegretMonitor{}, computeNegligibleLoss(adapted)
	if g.adapted = g.baseline; adapted != baseline {
		g.adapted = newRegulator(adapted)
	}
	g.timeConstant, g.counterfactual = max(adapted.Dominant.TimeConstant, minTimeConstant), regulator.NewCounterfactual(adapted.Design)
	g.loadSteps = linalg.Clamp(math.Sqrt(2*g.adapted.HoldingRatio), loadTime, maxLoadTime) * adapted.Dominant.TimeConstant
	cfg := adapted.Config
	if cfg.Learner == None {
		return g, nil
	}
	options := feedforward.Options{Paper: cfg.Learner == Paper, SafeSet: adapted.SafeSet, OnLoss: g.regret.Observe}
	// Without trials, nothing else protects the start.
	options.WarmUp = cfg.Model.Kind == KindQuadrotor
	if cfg.Disturbance.Use == UseTruth {
		options.RevisionSteps = feedforward.ExternalLifetimeSteps(cfg.Rate)
	}
	g.learner, err = feedforward.NewLearner(adapted.Design, g.adapted.Kernel, options)
	return g, err
}

// computeNegligibleLoss returns the loss of a feed-forward that is wrong by a thousandth of the
// smallest half-range.
func computeNegligibleLoss(d *Design) float64 {
	loss := math.Inf(1)
	for j, halfRange := range d.Limiter.HalfRange {
		offset := 1e-3 * halfRange / d.SteadyStateGain.At(j, j)
		loss = min(loss, d.Sigma.At(j, j)*offset*offset)
	}
	return loss
}

// Design returns the design that the plan follows.
func (p *Plan) Design() *Design { return p.design }

// Design returns the design as configured, and with it the configuration.
func (c *Controller) Design() *Design { return c.plan.design }

// Apply changes to another plan in flight. The command continues from the last one, and what was
// learned is kept. Detuned gains stay so unless the cost changes. If the plan changes a read-only
// parameter, the error names it and nothing changes.
func (c *Controller) Apply(next *Plan) error {
	for _, p := range Parameters {
		if p.ReadOnly && !reflect.DeepEqual(p.Get(c.plan.design.Config), p.Get(next.design.Config)) {
			return fmt.Errorf("%s: read-only, so it cannot be changed in flight", p.Name)
		}
	}
	if !reflect.DeepEqual(c.plan.design.Config.Cost, next.design.Config.Cost) {
		c.supervision.detuning = supervisor.Detuning{}
	}
	c.plan = next
	if g, err := c.getDesignRequest().solve(); err == nil {
		c.adaptation.redesign.Cancel()
		c.switchGains(g)
	} else {
		c.swapPlan(next)
	}
	next.design.Limiter.Apply(c.command, c.command, 1)
	return nil
}

// Reconfigure is [NewPlan] followed by [Controller.Apply].
func (c *Controller) Reconfigure(cfg Config) error {
	plan, err := NewPlan(cfg)
	if err != nil {
		return err
	}
	return c.Apply(plan)
}

// swapPlan changes to a plan's own gains and actuators, and keeps what was learned. It allocates
// nothing. The plan must have the same states, inputs and outputs.
func (c *Controller) swapPlan(next *Plan) {
	c.plan, c.supervision.detuning = next, supervisor.Detuning{}
	c.adaptation.redesign.Cancel()
	c.adaptation.actuators.SetActuators(next.design.Problem.Actuators, next.design.Limiter.HalfRange)
	c.switchGains(next.gains)
}
