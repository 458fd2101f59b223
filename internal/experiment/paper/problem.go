package paper

import (
	"math"
	"math/rand/v2"
)

const (
	noise  = 0.3 // standard deviation of a target
	offset = 0.5 // size of the best policy, in a safe set of radius 1
)

// problem is scalar regression with memory 1: target = policy·w + noise, with
// w = ±1 at random.
type problem struct {
	w, policy, target []float64

	// The hard problem's policy is offset ± step, drawn anew in each block.
	block int
	step  float64
}

func generate(n int, random *rand.Rand, policy func(t int) float64) *problem {
	p := &problem{w: make([]float64, n), policy: make([]float64, n), target: make([]float64, n)}
	for t := range n {
		p.w[t], p.policy[t] = drawSign(random), policy(t)
		p.target[t] = p.policy[t]*p.w[t] + noise*random.NormFloat64()
	}
	return p
}

func drawSign(random *rand.Rand) float64 { return float64(2*random.IntN(2) - 1) }

// switching flips the policy's sign at even intervals. Each flip adds 1 to the
// total variation.
func switching(n int, variation float64, random *rand.Rand) *problem {
	pieces := int(variation) + 1
	return generate(n, random, func(t int) float64 { return offset * float64(1-2*(t*pieces/n%2)) })
}

// hard is the construction behind Theorem 2. In each block the policy is a
// random step up or down, no larger than the noise in the block's mean, so a
// block ends before its sign is known. The expected total variation,
// step·n/block, then sets the block's length, and every learner loses a fixed
// fraction of n·step² = noise^(4/3)·n^⅓·TV^⅔.
func hard(n int, variation float64, random *rand.Rand) *problem {
	block := max(1, int(math.Round(math.Pow(noise*float64(n)/variation, 2.0/3))))
	step := noise / math.Sqrt(float64(block))
	var level float64
	p := generate(n, random, func(t int) float64 {
		if t%block == 0 {
			level = offset + step*drawSign(random)
		}
		return level
	})
	p.block, p.step = block, step
	return p
}

// regret is the loss of the predictions above that of the true policies, with
// the noise averaged out: it is independent of the prediction that it meets.
func (p *problem) regret(predictions []float64) float64 {
	var sum float64
	for t, q := range predictions {
		predictionError := q - p.policy[t]*p.w[t]
		sum += predictionError * predictionError
	}
	return sum
}

// computeMaxWindowRegret returns the largest regret over every window of the given length,
// each against the safe policy that is best for it in hindsight.
func (p *problem) computeMaxWindowRegret(predictions []float64, length int) float64 {
	var excess, correlation float64 // Σ (q − y)² − y², and Σ wy
	add := func(t int, weight float64) {
		excess += weight * predictions[t] * (predictions[t] - 2*p.target[t])
		correlation += weight * p.w[t] * p.target[t]
	}
	worst := math.Inf(-1)
	for t := range predictions {
		add(t, 1)
		if t >= length {
			add(t-length, -1)
		}
		if t >= length-1 {
			best := max(-1, min(1, correlation/float64(length)))
			worst = max(worst, excess-best*(best*float64(length)-2*correlation))
		}
	}
	return worst
}
