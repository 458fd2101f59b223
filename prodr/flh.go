package prodr

import (
	"cmp"
	"fmt"
	"math"
	"math/bits"

	"gonum.org/v1/gonum/floats"

	"github.com/prodr/prodr/internal/linalg"
)

// DefaultExperts lets an instance's longest-lived experts see 2^15 rounds.
const DefaultExperts = 16

// The tuned constants, all without units.
const (
	lossMemory           = 64    // rounds over which the typical loss is averaged
	lossOutlierThreshold = 8     // no loss counts as more than this many typical ones
	lossFloor            = 1e-12 // fraction of the target's size below which a loss is zero
	priorRounds          = 1.0   // a new expert's ε, in rounds' worth of curvature
)

// FLHOptions are the constants of [FLH]. The zero value is the default.
type FLHOptions struct {
	// Experts bounds the active experts, from 1 to 62; 0 means DefaultExperts.
	// The rate of Theorem 1 holds up to 2^(Experts−1) rounds of one instance.
	// With 1 it is plain Online Newton Step, which never forgets.
	Experts int
	// LossBound, if positive, is the largest loss that any policy in the box
	// can incur, and gives the worst-case constants of the proof. With 0 the
	// constants are tuned: the running mean of the loss takes its place. That
	// needs no knowledge of scale and learns faster, but is outside the proof.
	LossBound float64
}

// FLH is Follow-the-Leading-History (Hazan and Seshadhri, "Adaptive algorithms
// for online decision problems", 2007) over Online Newton Step on the box: the
// algorithm 𝒜 of Theorem 1. Every round starts an expert, and exponential
// weights mix those active.
//
// The expert started in round r·2^k, r odd, lives for 2^(k+1) rounds, so O(log n)
// are active and every interval is covered by O(log n) lifetimes. The first
// is never replaced.
type FLH struct {
	lossBound      float64
	experts        []ons     // 0 is the first expert, and k+1 the one of level k
	weights        []float64 // zero until the expert starts
	theta          []float64 // the mixture
	roundCount     int
	newExpertIndex int // the expert that starts this round, or −1

	meanLoss, meanTarget, meanCurvature float64

	surrogate  *surrogate
	box        *boxQP
	logWeights []float64
	work       []float64
}

// NewFLH returns an instance for the policies of cfg. It holds Experts square
// matrices of side m·du·dx, and refuses more than [MaxPaperBytes] of them.
func NewFLH(cfg Config, options FLHOptions) (*FLH, error) {
	metric, err := cfg.metric()
	if err != nil {
		return nil, err
	}
	if err := options.validate(cfg, 1); err != nil {
		return nil, err
	}
	d, experts := metric.du*cfg.countFeatures(), options.getExpertCount()
	f := &FLH{
		lossBound: options.LossBound, weights: make([]float64, experts), theta: make([]float64, d),
		surrogate: newSurrogate(metric, cfg.countFeatures()), box: newBoxQP(d),
		logWeights: make([]float64, experts), work: make([]float64, d),
	}
	for range experts {
		f.experts = append(f.experts, newONS(d))
	}
	f.Reset()
	return f, nil
}

func (o FLHOptions) getExpertCount() int { return cmp.Or(o.Experts, DefaultExperts) }

// validate checks the options, and the size of that many instances.
func (o FLHOptions) validate(cfg Config, instances int) error {
	if o.Experts < 0 || o.Experts > 62 {
		return fmt.Errorf("paper learner: %d experts, expected 1 to 62", o.Experts)
	}
	if !(o.LossBound >= 0) || !linalg.IsFinite(o.LossBound) {
		return fmt.Errorf("paper learner: the loss bound is %g, expected a finite number that is not negative", o.LossBound)
	}
	du, _ := cfg.Sigma.Dims()
	d := float64(du) * float64(cfg.SafeSet.Memory) * float64(cfg.Dx)
	const overhead = 64 // words: an expert's headers, and its share of the instance's
	size := 8 * float64(instances) * float64(o.getExpertCount()+1) * (d*d + 4*d + overhead)
	if size > MaxPaperBytes {
		return fmt.Errorf("paper learner: a memory of %d, %d states, %d inputs and %d rounds of delay need %.0f MiB, "+
			"and the limit is %d MiB: shorten the safe set's memory, or use the fast learner",
			cfg.SafeSet.Memory, cfg.Dx, du, cfg.Window-1, size/(1<<20), MaxPaperBytes>>20)
	}
	return nil
}

// Predict plays the mixture of the experts' policies.
func (f *FLH) Predict(x, q []float64) { predict(q, f.theta, x) }

// Update reweights and steps every expert, and starts a new one. A round without
// features says nothing about any policy, and is not counted.
func (f *FLH) Update(x []float64, loss *Loss) {
	scale, epsilon, ok := f.computeConstants(x, loss)
	if !ok {
		return
	}
	if f.newExpertIndex >= 0 {
		f.experts[f.newExpertIndex].restart(f.theta, epsilon)
	}
	// A loss of at most L is exp-concave with α = 1/(2L).
	alpha := 1 / (2 * scale)
	for i := range f.experts {
		f.logWeights[i] = math.Inf(-1)
		if f.weights[i] == 0 {
			continue
		}
		expert := &f.experts[i]
		f.logWeights[i] = math.Log(f.weights[i]) - alpha*f.surrogate.evaluate(expert.theta, x, loss)
		floats.Scale(alpha, f.surrogate.gradient)
		expert.step(f.surrogate.gradient, f.work)
		f.box.project(expert)
	}
	f.roundCount++
	f.normalizeWeights()
	f.addExpert()
}

// computeConstants returns the loss L that sets the rates, and ε for a new expert.
func (f *FLH) computeConstants(x []float64, loss *Loss) (scale, epsilon float64, ok bool) {
	metric := f.surrogate.metric
	value := f.surrogate.evaluate(f.theta, x, loss)
	clear(f.surrogate.q)
	target := metric.Distance(f.surrogate.q, loss.Target)
	curvature := floats.Dot(x, x) * linalg.Dot(metric.roots, metric.roots) / float64(metric.du)
	if curvature == 0 || !linalg.IsFinite(value+target+curvature) {
		return 0, 0, false
	}
	rate := 1 / float64(min(f.roundCount+1, lossMemory))
	f.meanLoss += rate * (value - f.meanLoss)
	f.meanTarget += rate * (target - f.meanTarget)
	f.meanCurvature += rate * (curvature - f.meanCurvature)
	if f.lossBound > 0 {
		return f.lossBound, 1 / float64(4*len(f.theta)), true // ε = 1/diameter²
	}
	scale = max(f.meanLoss, value/lossOutlierThreshold, lossFloor*f.meanTarget)
	epsilon = priorRounds * f.meanCurvature / scale
	return scale, epsilon, linalg.IsFinite(1/scale + epsilon + 1/epsilon)
}

// normalizeWeights sets the weights from their logarithms. None underflows to zero,
// which stands for an expert not yet started.
func (f *FLH) normalizeWeights() {
	total := floats.LogSumExp(f.logWeights)
	for i, log := range f.logWeights {
		if f.weights[i] > 0 && linalg.IsFinite(total) {
			f.weights[i] = max(math.Exp(log-total), 1e-300)
		}
	}
}

// addExpert replaces the expert whose lifetime ends by one of weight 1/(t+1).
// That one starts at the other experts' mixture; the proof allows any point of the
// box.
func (f *FLH) addExpert() {
	if len(f.experts) == 1 {
		f.newExpertIndex = -1
		copy(f.theta, f.experts[0].theta)
		return
	}
	f.newExpertIndex = min(1+bits.TrailingZeros(uint(f.roundCount)), len(f.experts)-1)
	newExpertWeight := 1 / float64(f.roundCount+1)
	f.weights[f.newExpertIndex] = 0
	remainingWeight := floats.Sum(f.weights)
	clear(f.theta)
	for i, weight := range f.weights {
		if weight > 0 {
			floats.AddScaled(f.theta, weight/remainingWeight, f.experts[i].theta)
			f.weights[i] = (1 - newExpertWeight) * (weight / remainingWeight)
		}
	}
	f.weights[f.newExpertIndex] = newExpertWeight
}

// Reset returns to one expert, at the zero policy.
func (f *FLH) Reset() {
	clear(f.theta)
	clear(f.weights)
	f.weights[0], f.roundCount, f.newExpertIndex = 1, 0, 0
	f.meanLoss, f.meanTarget, f.meanCurvature = 0, 0, 0
}
