package prodr

// MaxPaperBytes is the most memory that a paper learner may take.
const MaxPaperBytes = 512 << 20

// PaperMemory returns a memory m at which the paper learner is affordable: up to
// 4, and at most 64 policy entries where a memory of 1 allows. Its time and size
// grow with the square of their number, m·du·dx.
func PaperMemory(dx, du int) int { return max(1, min(4, 64/max(1, dx*du))) }

// PaperOptions are the choices of [NewPaper]. The zero value is Theorem 1's
// algorithm with tuned constants.
type PaperOptions struct {
	FLHOptions
	// Single replaces the theorem's [Pool] by the [Single] reduction.
	Single bool
}

// NewPaper returns the learner of Theorem 1: [FLH] under the [Pool] reduction.
// Inside [ProDR], its regret against any sequence of safe policies with total
// variation TV is Õ(n^⅓ TV^⅔ ∨ 1). It refuses a size above [MaxPaperBytes].
//
// Its policies belong to one safe set, so it resets when that changes.
func NewPaper(cfg Config, options PaperOptions) (Learner, error) {
	p := &paper{cfg: cfg, options: options}
	if err := p.SetSafeSet(cfg.SafeSet); err != nil {
		return nil, err
	}
	return p, nil
}

type paper struct {
	Learner
	cfg     Config
	options PaperOptions
	next    int // the number of the next round
	first   int // earlier rounds were proposed under another safe set
}

func (p *paper) SetSafeSet(set SafeSet) error {
	if p.Learner != nil && set == p.cfg.SafeSet {
		return nil
	}
	cfg := p.cfg
	cfg.SafeSet = set
	learner, err := p.options.build(cfg)
	if err != nil {
		return err
	}
	p.Learner, p.cfg, p.first = learner, cfg, p.next
	return nil
}

func (o PaperOptions) build(cfg Config) (Learner, error) {
	if o.Single {
		instance, err := NewFLH(cfg, o.FLHOptions)
		if err != nil {
			return nil, err
		}
		return NewSingle(cfg, instance)
	}
	if _, err := cfg.metric(); err != nil {
		return nil, err
	}
	if err := o.validate(cfg, cfg.Window); err != nil {
		return nil, err
	}
	return NewPool(cfg, func() (Regressor, error) { return NewFLH(cfg, o.FLHOptions) })
}

func (p *paper) Propose(round Round, history *History, q []float64) {
	p.next = round.Number + 1
	p.Learner.Propose(round, history, q)
}

func (p *paper) Learn(loss *Loss) {
	if loss.Number >= p.first {
		p.Learner.Learn(loss)
	}
}

func (p *paper) Forget(round Round) {
	if round.Number >= p.first {
		p.Learner.Forget(round)
	}
}
