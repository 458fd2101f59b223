package prodr

import "slices"

// Pool is the reduction from delayed to immediate feedback of Joulani, György
// and Szepesvári ("Online Learning under Delayed Feedback", ICML 2013). A round
// goes to an instance that awaits no feedback, and the pool grows when all wait.
// Each instance thus sees an undelayed problem, but only a fraction of the data.
type Pool struct {
	covariates covariates
	instances  []Regressor
	isPending  []bool
	owners     []int // by slot: the instance that played the round
	size       int
}

// NewPool builds, with build, every instance that cfg.Window can require, so
// that growing never allocates.
func NewPool(cfg Config, build func() (Regressor, error)) (*Pool, error) {
	if _, err := cfg.metric(); err != nil {
		return nil, err
	}
	p := &Pool{covariates: newCovariates(cfg), isPending: make([]bool, cfg.Window), owners: make([]int, cfg.Window)}
	for range cfg.Window {
		instance, err := build()
		if err != nil {
			return nil, err
		}
		p.instances = append(p.instances, instance)
	}
	return p, nil
}

// Size returns how many instances have been used: one more than the most rounds
// that were outstanding when a round began.
func (p *Pool) Size() int { return p.size }

// Propose queries the first free instance, which has seen the most data.
func (p *Pool) Propose(round Round, history *History, q []float64) {
	i := slices.Index(p.isPending, false)
	p.isPending[i], p.owners[round.Slot], p.size = true, i, max(p.size, i+1)
	p.instances[i].Predict(p.covariates.storeFeatures(round, history), q)
}

// Learn updates and frees the instance that played the round.
func (p *Pool) Learn(loss *Loss) {
	p.instances[p.owners[loss.Slot]].Update(p.covariates.getFeatures(loss.Round), loss)
	p.Forget(loss.Round)
}

// Forget frees the instance that played the round.
func (p *Pool) Forget(round Round) { p.isPending[p.owners[round.Slot]] = false }

// Reset empties the pool.
func (p *Pool) Reset() {
	for _, instance := range p.instances[:p.size] {
		instance.Reset()
	}
	clear(p.isPending)
	p.size = 0
}

// Single is the reduction of Joulani, György and Szepesvári ("Delay-Tolerant
// Online Convex Optimization", AAAI 2016): one instance plays every round, and
// takes each loss when it arrives, as if that round were played then. It learns
// from all the data, and its regret grows with how far it moves during the delay.
type Single struct {
	covariates covariates
	instance   Regressor
}

// NewSingle makes a learner of one instance.
func NewSingle(cfg Config, instance Regressor) (*Single, error) {
	if _, err := cfg.metric(); err != nil {
		return nil, err
	}
	return &Single{newCovariates(cfg), instance}, nil
}

// Propose queries the instance.
func (s *Single) Propose(round Round, history *History, q []float64) {
	s.instance.Predict(s.covariates.storeFeatures(round, history), q)
}

// Learn updates the instance.
func (s *Single) Learn(loss *Loss) { s.instance.Update(s.covariates.getFeatures(loss.Round), loss) }

// Forget does nothing: no instance waits.
func (s *Single) Forget(Round) {}

// Reset resets the instance.
func (s *Single) Reset() { s.instance.Reset() }
