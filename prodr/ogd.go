package prodr

import (
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/prodr/prodr/internal/linalg"
)

// OGD is projected online gradient descent on the box, the method that ProDR is
// measured against. Its step is rate/√(Σ‖g‖²), the standard 1/√t without units.
type OGD struct {
	rate         float64
	theta        []float64
	gradientNorm float64 // √(Σ‖g‖²)
	surrogate    *surrogate
}

// NewOGD returns an instance for the policies of cfg. The rate is the length of
// the first step, in units of the policy's bounds.
func NewOGD(cfg Config, rate float64) (*OGD, error) {
	metric, err := cfg.metric()
	if err != nil {
		return nil, err
	}
	if !(rate > 0) || !linalg.IsFinite(rate) {
		return nil, fmt.Errorf("gradient descent: the rate is %g, expected a positive number", rate)
	}
	return &OGD{
		rate: rate, theta: make([]float64, metric.du*cfg.countFeatures()),
		surrogate: newSurrogate(metric, cfg.countFeatures()),
	}, nil
}

// Predict plays the current policy.
func (o *OGD) Predict(x, q []float64) { predict(q, o.theta, x) }

// Update takes one step.
func (o *OGD) Update(x []float64, loss *Loss) {
	o.surrogate.evaluate(o.theta, x, loss)
	gradientNorm := math.Hypot(o.gradientNorm, computeNorm(o.surrogate.gradient))
	if !linalg.IsFinite(gradientNorm) || !linalg.IsFinite(o.rate/gradientNorm) {
		return
	}
	o.gradientNorm = gradientNorm
	floats.AddScaled(o.theta, -o.rate/gradientNorm, o.surrogate.gradient)
	clamp(o.theta)
}

// Reset returns to the zero policy.
func (o *OGD) Reset() {
	clear(o.theta)
	o.gradientNorm = 0
}
