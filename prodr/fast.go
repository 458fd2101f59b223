package prodr

import (
	"errors"
	"fmt"

	"gonum.org/v1/gonum/mat"

	"github.com/prodr/prodr/prodr/internal/forecast"
)

// FastOptions define the fast learner's target:
//
//	y[t] = Σ_{i≥0} G_i w[t+i],   G_i = C Fⁱ P.
//
// That lets it learn from each w as it arrives, without waiting for y.
type FastOptions struct {
	Readout    mat.Matrix // C, du×n
	Transition mat.Matrix // F, n×n, with every eigenvalue inside the unit circle
	Entry      mat.Matrix // P, n×dx
	// Directions, dx×du, has a column for each direction in which w tends to act, such
	// as a plant's B.
	Directions mat.Matrix
	// TimeConstant is how many rounds the G_i take to shrink by a factor e.
	// Every time scale of the learner is a multiple of it.
	TimeConstant float64
	// Stride says that only the rounds whose number it divides get a target.
	Stride int
	// SkipWarmUp uses the predictors as soon as w exceeds its noise. Otherwise they are ramped
	// in over three time constants, which is safer if w may hold unmodelled actuator dynamics.
	SkipWarmUp bool
}

// Fast is a [Learner] that forecasts the disturbance and sums the forecast
// through the G_i. Inside [ProDR] it is as safe as any other, but no rate is
// proved for its regret: the barrier reaches its mixing weights, not its
// forecasters. It is one instance that takes each loss when it arrives (Joulani,
// György and Szepesvári 2016).
type Fast struct{ learner *forecast.Learner }

// NewFast returns the fast learner.
func NewFast(cfg Config, o FastOptions) (*Fast, error) {
	if _, err := cfg.metric(); err != nil {
		return nil, err
	}
	if err := o.validate(cfg); err != nil {
		return nil, err
	}
	learner, err := forecast.New(forecast.Config{Dx: cfg.Dx, Sigma: cfg.Sigma, Window: cfg.Window}, forecast.Options(o))
	if err != nil {
		return nil, fmt.Errorf("fast learner: %w", err)
	}
	return &Fast{learner}, nil
}

func (o FastOptions) validate(cfg Config) error {
	if o.Readout == nil || o.Transition == nil || o.Entry == nil || o.Directions == nil {
		return errors.New("fast learner: Readout, Transition, Entry or Directions is nil")
	}
	du, _ := cfg.Sigma.Dims()
	n, _ := o.Transition.Dims()
	for _, m := range []struct {
		name          string
		matrix        mat.Matrix
		rows, columns int
	}{{"Readout", o.Readout, du, n}, {"Transition", o.Transition, n, n}, {"Entry", o.Entry, n, cfg.Dx}, {"Directions", o.Directions, cfg.Dx, du}} {
		if r, c := m.matrix.Dims(); r != m.rows || c != m.columns {
			return fmt.Errorf("fast learner: %s is %d×%d, expected %d×%d", m.name, r, c, m.rows, m.columns)
		}
	}
	if !(o.TimeConstant > 0 && o.TimeConstant <= MaxWindow) || o.Stride < 1 {
		return fmt.Errorf("fast learner: TimeConstant is %g and Stride %d, expected 1 to %d for both", o.TimeConstant, o.Stride, MaxWindow)
	}
	return nil
}

// Hint gives an external estimate of the disturbance of the round that is proposed
// next. It is weighted by its past accuracy. A round without a hint resets what was
// learned about the hints.
func (f *Fast) Hint(w []float64) { f.learner.SetHint(w) }

// Propose implements [Learner]. Exactly one disturbance must have been observed
// since the last round.
func (f *Fast) Propose(round Round, history *History, q []float64) {
	f.learner.Propose(round.Number, round.Slot, history.At(1), q)
}

// Learn implements [Learner].
func (f *Fast) Learn(loss *Loss) {
	var barrierGradient []float64
	if loss.Active {
		barrierGradient = loss.Gradient
	}
	f.learner.Learn(loss.Number, loss.Slot, loss.Target, loss.Played, barrierGradient)
}

// Forget implements [Learner].
func (f *Fast) Forget(Round) {}

// Reset implements [Learner].
func (f *Fast) Reset() { f.learner.Reset() }
