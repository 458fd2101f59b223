package identify

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/prodr/prodr/internal/lti"
)

var (
	// ErrExcitation reports that the logs do not determine the model.
	ErrExcitation = errors.New("too little excitation")
	// ErrTooShort reports too few usable samples. It wraps [ErrExcitation].
	ErrTooShort = fmt.Errorf("%w, because the log is too short", ErrExcitation)
)

// Advice says how to record a log with enough excitation.
const Advice = "record a minute or more with quick, irregular steps of the reference on every axis, " +
	"or add such a signal to the command, or give several logs together"

// Result is a fitted model. An uncertainty is the half-width of an interval of at least two
// standard errors.
type Result struct {
	Quadrotor bool    `json:"quadrotor"`
	Rate      float64 `json:"rate"`             // Hz, of the steps fitted
	Fitted    float64 `json:"fitted_seconds"`   // of data, without the part that was held out
	HeldOut   float64 `json:"held_out_seconds"` // of data that was held out for Checks
	Horizon   float64 `json:"horizon"`          // s, of the predictions in Checks

	Inputs []Input `json:"inputs"`
	Checks []Check `json:"held_out"`

	// A linear model's matrices in discrete time, flat and row-major. The logged states come
	// first. C is set only if there are further states.
	A            []float64 `json:"a,omitempty"`
	B            []float64 `json:"b,omitempty"`
	C            []float64 `json:"c,omitempty"`
	AUncertainty []float64 `json:"a_margin,omitempty"`
	BUncertainty []float64 `json:"b_margin,omitempty"`

	// Band is set with C: the frequencies, in Hz, between which the response is determined.
	Band []float64 `json:"band,omitempty"`

	names channelNames
}

// Input is the actuator of one command: for a quadrotor, of one axis.
type Input struct {
	Gain                float64 `json:"gain"`            // 1 in a linear model, whose B holds the gain
	Lag                 float64 `json:"lag"`             // s
	Delay               float64 `json:"delay"`           // s
	GainUncertainty     float64 `json:"gain_margin"`     // in a linear model, of the best determined entry in the column of B
	ResponseUncertainty float64 `json:"response_margin"` // s, of Lag + Delay
	// Source is the measurement that a quadrotor's axis was fitted to: [SourceVelocity],
	// [SourceAccelerometer] or [SourceAttitude].
	Source string `json:"source,omitempty"`
	// RejectionReason is why the figures must not be used, or empty.
	RejectionReason string `json:"doubt,omitempty"`
}

// IsAccepted reports whether the figures can be used.
func (in Input) IsAccepted() bool { return in.RejectionReason == "" }

// Actuator returns the figures as the controller's actuator model.
func (in Input) Actuator() lti.Actuator {
	return lti.Actuator{Gain: in.Gain, Lag: in.Lag, Delay: in.Delay}
}

// Err returns nil if the result can be used: a linear model needs all of its inputs accepted, and
// a quadrotor at least one axis.
func (r *Result) Err() error {
	rejected := slices.DeleteFunc(slices.Clone(r.Inputs), Input.IsAccepted)
	if len(rejected) == 0 || r.Quadrotor && len(rejected) < len(r.Inputs) {
		return nil
	}
	for _, in := range rejected {
		if !strings.HasPrefix(in.RejectionReason, ErrExcitation.Error()) {
			return errors.New(in.RejectionReason)
		}
	}
	return fmt.Errorf("%w: %s", ErrExcitation, Advice)
}

// newResult returns a result that describes the series, and has no model yet.
func newResult(s *series, isQuadrotor bool, names channelNames) *Result {
	trainingSteps, heldOutSteps := splitHeldOut(s.listSteps(s.warmupSteps))
	return &Result{
		Quadrotor: isQuadrotor, Rate: 1 / s.step, Horizon: horizonSteps * s.step,
		Fitted: float64(len(trainingSteps)) * s.step, HeldOut: float64(len(heldOutSteps)) * s.step,
		Inputs: make([]Input, len(names.commands)), names: names,
	}
}
