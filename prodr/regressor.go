package prodr

import "gonum.org/v1/gonum/floats"

// Regressor is an online algorithm for undelayed feedback. A reduction,
// [NewPool] or [NewSingle], makes a [Learner] of it.
//
// Its policies are written in units of their bounds. The features x stack
// R γ^(i−1) w[t−i] for i from 1 to m, and a policy is a du×(m·dx) matrix θ that
// plays q = θx. The tightest box around the safe set is then |θ_jk| ≤ 1.
type Regressor interface {
	// Predict writes θx into q.
	Predict(x, q []float64)
	// Update takes the loss of a round whose features were x.
	Update(x []float64, loss *Loss)
	// Reset returns to the state before the first round.
	Reset()
}

// countFeatures returns m·dx, the length of a [Regressor]'s x.
func (c Config) countFeatures() int { return c.SafeSet.Memory * c.Dx }

// covariates keeps the features of the outstanding rounds.
type covariates struct {
	length int
	ring   []float64
}

func newCovariates(cfg Config) covariates {
	return covariates{cfg.countFeatures(), make([]float64, cfg.Window*cfg.countFeatures())}
}

func (c covariates) getFeatures(round Round) []float64 {
	return c.ring[round.Slot*c.length:][:c.length]
}

// storeFeatures stores and returns the round's features.
func (c covariates) storeFeatures(round Round, h *History) []float64 {
	x := c.getFeatures(round)
	for i := range c.length / h.dx {
		slot := x[i*h.dx:][:h.dx]
		if i < h.set.Memory {
			floats.ScaleTo(slot, h.set.Radius*h.powers[i], h.At(i+1))
		} else {
			clear(slot) // The safe set has shrunk since the regressor was built.
		}
	}
	return x
}

// predict sets q = θx.
func predict(q, theta, x []float64) {
	for j := range q {
		q[j] = floats.Dot(theta[j*len(x):][:len(x)], x)
	}
}

// surrogate evaluates a round's [Loss] at any policy.
type surrogate struct {
	metric                    *Metric
	q, slope, played, barrier []float64
	gradient                  []float64 // ∂ℓ/∂θ at the policy last evaluated
}

func newSurrogate(metric *Metric, featureCount int) *surrogate {
	du := metric.du
	return &surrogate{
		metric: metric, q: make([]float64, du), slope: make([]float64, du),
		played: make([]float64, du), barrier: make([]float64, du), gradient: make([]float64, du*featureCount),
	}
}

// evaluate returns ℓ(θ) = ‖θx − y‖²_Σ + G_t·S(θx) and sets s.gradient.
func (s *surrogate) evaluate(theta, x []float64, loss *Loss) float64 {
	predict(s.q, theta, x)
	value := s.metric.Distance(s.q, loss.Target)
	s.metric.Apply(s.slope, floats.SubTo(s.slope, s.q, loss.Target))
	floats.Scale(2, s.slope)
	if loss.Active {
		value += loss.Weight * s.metric.Project(s.played, s.barrier, s.q, loss.Radius)
		floats.AddScaled(s.slope, loss.Weight, s.barrier)
	}
	for j, slope := range s.slope {
		floats.ScaleTo(s.gradient[j*len(x):][:len(x)], slope, x)
	}
	return value
}

// clamp projects θ on the box in the Euclidean norm.
func clamp(theta []float64) {
	for i, x := range theta {
		theta[i] = max(-1, min(1, x))
	}
}
