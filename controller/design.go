package controller

import (
	"errors"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/prodr/prodr/internal/estimation"
	"github.com/prodr/prodr/internal/feedforward"
	"github.com/prodr/prodr/internal/limits"
	"github.com/prodr/prodr/internal/linalg"
	"github.com/prodr/prodr/internal/lqr"
	"github.com/prodr/prodr/prodr"
)

// Design is what follows from a configuration before anything flies. It is immutable.
type Design struct {
	*lqr.Design
	Config  Config // with its defaults
	SafeSet prodr.SafeSet
	Limiter *limits.Limiter

	Outputs      int        // the length of a measurement
	OutputMatrix *mat.Dense // C; nil if the whole state is measured
	angles       estimation.Angles
}

// NewDesign checks a configuration and solves its Riccati equation. An error names the
// parameter at fault.
func NewDesign(cfg Config) (*Design, error) {
	cfg, err := cfg.complete()
	if err != nil {
		return nil, err
	}
	problem, limiter, err := buildProblem(cfg)
	if err != nil {
		return nil, err
	}
	d := &Design{Config: cfg, Limiter: limiter}
	if err := d.setOutputs(problem.Plant.A); err != nil {
		return nil, err
	}
	solved, err := lqr.NewDesign(problem)
	switch {
	case err == nil:
		return d.withSolution(solved), nil
	case errors.Is(err, lqr.ErrNotStabilizable):
		return nil, fmt.Errorf("model.a, model.b: %w; expected an input for every such mode", err)
	case errors.Is(err, lqr.ErrIllConditioned):
		return nil, fmt.Errorf("cost.state, cost.input: %w, expected them closer", err)
	case !problem.HasInputRateCost() && slices.Min(linalg.Diagonal(problem.Ru)) == 0:
		return nil, errors.New("cost.input: with a weight of zero no stable feedback is optimal, expected a positive weight or cost.input_rate")
	}
	return nil, fmt.Errorf("cost.state: %w; expected a positive weight on every such mode", err)
}

// withSolution returns a copy of the design with other gains, and the safe set that goes with them.
func (d *Design) withSolution(solved *lqr.Design) *Design {
	next := *d
	next.Design, next.SafeSet = solved, feedforward.CompleteSafeSet(prodr.SafeSet(d.Config.SafeSet), solved, d.Config.Learner == Paper)
	return &next
}

// WithProblem returns the design for a changed problem with the same states and inputs. Config is
// left as it is.
func (d *Design) WithProblem(p lqr.Problem) (*Design, error) {
	solved, err := lqr.NewDesign(p)
	if err != nil {
		return nil, err
	}
	return d.withSolution(solved), nil
}

// Detune returns the design for the same plant with the state's weight multiplied by factor.
func (d *Design) Detune(factor float64) (*Design, error) {
	solved, err := d.Design.Detune(factor)
	if err != nil {
		return nil, err
	}
	return d.withSolution(solved), nil
}

// getTimeout returns failsafe.timeout in seconds, derived if it was left zero.
func (d *Design) getTimeout() float64 {
	cfg := d.Config
	switch {
	case cfg.Failsafe.Timeout > 0:
		return cfg.Failsafe.Timeout
	case cfg.Wiring.Output == OutputRotorSpeeds:
		return max(0.1, 5/cfg.Rate)
	}
	return max(0.25, 5/cfg.Rate)
}
