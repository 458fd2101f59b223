package forecast

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/prodr/prodr/internal/linalg"
)

// A group's experts are each predictor, summed over the channels, and then these.
const (
	expertBlend  = predictorCount + iota // each channel's blend
	expertHinted                         // the same, from the hint and from the hint's residual
	expertCount
)

// group learns the entries of q that belong to one [subsystem].
type group struct {
	inputs     []int
	sigma      []float64
	split      linalg.Sparse // from w to the components' signals
	components []scalarComponent

	weights           expertVector
	expertPredictions []expertVector // by slot, then input
	scratch           []expertVector // by input, for rounds that get no target
	meanLoss          float64        // running mean of the mixture's loss
	lossCount         float64
	targetInterval    float64 // time between targets, in time constants

	z, hint []float64
}

// scalarComponent is one scalar signal of w. With a hint it is also predicted in two parts.
type scalarComponent struct {
	whole, hint, residual channel
	targetScale           float64 // the largest target that a signal of unit magnitude causes
	lastHint              float64
}

const (
	// idleFraction is the fraction of the target below which a signal is rounding error.
	idleFraction = 1e-7
	// maxHintErrorRatio is how much of the next sample's error a hint must leave, at most,
	// for the blend to rely on it without waiting for targets.
	maxHintErrorRatio = 0.8
	// initialWeightRatio is the initial weight of zero and of the hinted expert, relative to each predictor's.
	initialWeightRatio = 0.01
	// maxDeviationRatio is the squared distance of the mixture from the blend, over the
	// running loss, beyond which its weights are out of date.
	maxDeviationRatio = 100
)

func newGroup(cfg Config, o Options, p subsystem, b *filterBank) (*group, error) {
	du, dx := len(p.inputs), len(p.disturbances)
	c, f := linalg.Pick(o.Readout, p.inputs, p.states), linalg.Pick(o.Transition, p.states, p.states)
	summation, persistent, err := newForecastSum(c, f, b)
	if err != nil {
		return nil, err
	}
	sinusoidResponses, err := computeSinusoidResponses(c, f, b)
	if err != nil {
		return nil, err
	}
	basis, inverse := completeBasis(linalg.Pick(o.Directions, p.disturbances, p.inputs))
	split := mat.NewDense(dx, cfg.Dx, nil)
	for i, column := range p.disturbances {
		split.SetCol(column, mat.Col(nil, i, inverse))
	}
	g := &group{
		inputs: p.inputs, sigma: linalg.Pick(cfg.Sigma, p.inputs, p.inputs).RawMatrix().Data, split: linalg.NewSparse(split),
		components: make([]scalarComponent, dx), expertPredictions: make([]expertVector, cfg.Window*du), scratch: make([]expertVector, du),
		targetInterval: min(1, float64(o.Stride)/o.TimeConstant), z: make([]float64, dx), hint: make([]float64, dx),
	}
	entry := linalg.Product(linalg.Pick(o.Entry, p.states, p.disturbances), basis)
	persistentEntry := linalg.Product(persistent, entry)
	// A hint is a round ahead of w, so its next increment is a round further off.
	hintEntry, gain, absoluteGain := linalg.Product(f, persistentEntry), linalg.Product(c, persistentEntry), sumAbsoluteTaps(c, f, entry, o)
	for i := range g.components {
		newChannel := func(entries *mat.Dense) channel {
			ch := channel{bank: b, forecastSum: summation, entry: mat.Col(nil, i, entries)}
			for j, table := range buildSinusoidTables(&sinusoidResponses, ch.entry) {
				ch.responses = append(ch.responses, response{gain: gain.At(j, i), absoluteGain: absoluteGain.At(j, i), sinusoidTable: table})
			}
			return ch
		}
		g.components[i] = scalarComponent{whole: newChannel(persistentEntry), hint: newChannel(hintEntry), residual: newChannel(persistentEntry), targetScale: mat.Sum(absoluteGain.ColView(i))}
	}
	g.reset()
	return g, nil
}

// completeBasis returns a square matrix and its inverse. Its columns are those of
// directions that are independent, and unit vectors for the rest.
func completeBasis(directions *mat.Dense) (basis, inverse *mat.Dense) {
	n, count := directions.Dims()
	basis, inverse = linalg.Identity(n), linalg.Identity(n)
	isUsed := make([]bool, n)
	for j := range count {
		var in mat.VecDense
		in.MulVec(inverse, directions.ColView(j))
		pivot, pivotMagnitude := -1, 1e-6*mat.Norm(directions.ColView(j), math.Inf(1))
		for i := range n {
			if x := math.Abs(in.AtVec(i)); !isUsed[i] && x > pivotMagnitude {
				pivot, pivotMagnitude = i, x
			}
		}
		if pivot < 0 {
			continue
		}
		isUsed[pivot] = true
		basis.SetCol(pivot, mat.Col(nil, j, directions))
		// Exchanging one column changes the inverse by one step of elimination.
		var row mat.VecDense
		row.ScaleVec(1/in.AtVec(pivot), inverse.RowView(pivot))
		inverse.RankOne(inverse, -1, &in, &row)
		inverse.SetRow(pivot, row.RawVector().Data)
	}
	return basis, inverse
}

// sumAbsoluteTaps returns Σ_i |C Fⁱ P|, entry by entry, from every stride-th term.
func sumAbsoluteTaps(c, f, p *mat.Dense, o Options) *mat.Dense {
	var strideTransition, term mat.Dense
	strideTransition.Pow(f, o.Stride)
	row, sum := c, linalg.Product(c, p)
	sum.Apply(func(_, _ int, x float64) float64 { return math.Abs(x) * float64(o.Stride+1) / 2 }, sum)
	n, _ := f.Dims()
	for range (int(4*o.TimeConstant) + n) / o.Stride {
		row = linalg.Product(row, &strideTransition)
		term.Mul(row, p)
		sum.Apply(func(i, j int, x float64) float64 { return x + math.Abs(term.At(i, j))*float64(o.Stride) }, sum)
	}
	return sum
}

func (g *group) reset() {
	total := predictorCount - 1 + hyperparameters.blendPrior + 2*initialWeightRatio
	for i := range g.weights {
		g.weights[i] = 1 / total
	}
	g.weights[expertBlend] *= hyperparameters.blendPrior
	g.weights[expertHinted] *= initialWeightRatio
	g.weights[predictorZero] *= initialWeightRatio
	g.meanLoss, g.lossCount = 0, 0
}

// propose takes w[t−1] and, if it is not nil, a hint of w[t]. It writes the group's
// entries of q, stores the experts' predictions in the slot unless that is negative,
// and returns the number of active channels.
func (g *group) propose(q, w, hint []float64, slot int) (activeCount int) {
	expertPredictions := g.scratch
	if slot >= 0 {
		expertPredictions = g.expertPredictions[slot*len(g.inputs):][:len(g.inputs)]
	}
	clear(expertPredictions)
	g.split.Mul(g.z, w)
	floor := g.computeIdleThreshold(g.z)
	hintFloor := math.Inf(1)
	if hint != nil {
		g.split.Mul(g.hint, hint)
		hintFloor = g.computeIdleThreshold(g.hint)
	}
	for i, z := range g.z {
		s := &g.components[i]
		if s.whole.sampleCount == 0 && math.Abs(z)*s.targetScale <= floor {
			continue
		}
		s.whole.observe(z)
		if hint != nil && (s.hint.sampleCount > 0 || math.Abs(g.hint[i])*s.targetScale > hintFloor) {
			activeCount += s.observeHint(z, g.hint[i])
		} else {
			s.hint.sampleCount, s.residual.sampleCount = 0, 0
		}
		activeCount++
		for j := range expertPredictions {
			s.predict(j, &expertPredictions[j])
		}
	}
	g.mix(q, expertPredictions)
	return activeCount
}

// mix writes the weighted sum of expertPredictions. After a sudden disturbance the weights are
// stale, because its targets arrive a horizon later. If mixtureDeviation exceeds maxDeviationRatio
// times meanLoss, half of the weight moves to the blend, which is updated by one-step errors.
func (g *group) mix(q []float64, expertPredictions []expertVector) {
	mixtureDeviation := 0.0
	for j, input := range g.inputs {
		predictions := &expertPredictions[j]
		mixture := g.weights.dot(predictions)
		deviation := mixture - predictions[expertBlend]
		q[input], mixtureDeviation = mixture, mixtureDeviation+g.sigma[j*len(g.inputs)+j]*deviation*deviation
	}
	if g.lossCount > 0 && mixtureDeviation > maxDeviationRatio*g.meanLoss {
		floats.Scale(0.5, g.weights[:])
		g.weights[expertBlend] += 0.5
	}
}

func (g *group) computeIdleThreshold(signals []float64) float64 {
	sum := 0.0
	for i, z := range signals {
		sum += math.Abs(z) * g.components[i].targetScale
	}
	return idleFraction * sum
}

// observeHint takes z[t−1] and the hint of z[t], and returns how many channels that keeps active.
func (s *scalarComponent) observeHint(z, hint float64) (activeCount int) {
	if s.hint.sampleCount > 0 {
		s.residual.observe(z - s.lastHint)
		activeCount++
	}
	s.hint.observe(hint)
	s.lastHint = hint
	return activeCount + 1
}

func (s *scalarComponent) predict(input int, expertPredictions *expertVector) {
	blend := s.whole.predict(input, expertPredictions)
	hinted := blend
	if s.residual.sampleCount > 10 {
		var unused expertVector
		hinted = s.hint.predict(input, &unused) + s.residual.predict(input, &unused)
		if s.residual.noise < maxHintErrorRatio*s.whole.noise {
			blend = hinted
		}
	}
	expertPredictions[expertBlend] += blend
	expertPredictions[expertHinted] += hinted
}

// learn updates the weights with each expert's ProDR loss, relative to meanLoss. The barrier is
// linearised at the proposal.
func (g *group) learn(slot int, target, played, barrierGradient []float64) {
	du := len(g.inputs)
	expertPredictions := g.expertPredictions[slot*du:][:du]
	var losses expertVector
	playedLoss := 0.0
	for i, a := range g.inputs {
		for j, b := range g.inputs[:i+1] {
			weight, ya, yb := g.sigma[i*du+j], target[a], target[b]
			if j < i {
				weight *= 2
			}
			playedLoss += weight * (played[a] - ya) * (played[b] - yb)
			for k := range losses {
				losses[k] += weight * (expertPredictions[i][k] - ya) * (expertPredictions[j][k] - yb)
			}
		}
		if barrierGradient != nil {
			for k := range losses {
				losses[k] += barrierGradient[a] * expertPredictions[i][k]
			}
		}
	}
	if !linalg.IsFinite(playedLoss) {
		return
	}
	g.lossCount++
	g.meanLoss += (playedLoss-g.meanLoss)*fastMax(1/g.lossCount, g.targetInterval/hyperparameters.lossMemory) + subnormalGuard
	// Cap meanLoss at restartRatio times the current losses, because the learning rate is
	// proportional to 1/meanLoss.
	g.meanLoss = fastMin(g.meanLoss, restartRatio*(playedLoss+math.Abs(losses[predictorZero])+math.Abs(losses[0]))+subnormalGuard)
	updateExponentialWeights(g.weights[:], losses[:], hyperparameters.mixRate*g.targetInterval/g.meanLoss, hyperparameters.mixFixedShare*g.targetInterval)
}
