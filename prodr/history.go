package prodr

import (
	"fmt"
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/prodr/prodr/internal/linalg"
)

// History holds the last m disturbances and the radius
//
//	ρ = Σ_{i=1..m} R γ^(i−1) ‖w[t−i]‖
//
// of the ball of commands that the policies of a [SafeSet] can play from them.
// Disturbances from before the first are zero.
//
// Every Push takes constant time, and ρ is a sum of non-negative terms from
// within the window: nothing is subtracted, so it cannot drift and a huge
// sample leaves no rounding error. For that, time is cut into blocks of m/2 rounds. The
// window covers the block being filled, the one before it, and the newest part
// of a third, whose partial sums were prepared while the second was filled.
type History struct {
	set    SafeSet
	dx     int
	w      []float64 // ring of m disturbances
	norms  []float64 // ring of their lengths
	newest int       // index of w[t−1] in the rings
	powers []float64 // γ^i, for i from 0 to m
	radius float64

	filled        int       // rounds in the current block
	current       float64   // discounted sum over the current block
	previous      []float64 // [k]: discounted sum over the previous block's newest k
	oldest        []float64 // the same for the block before that
	previousTotal float64   // discounted sum over all of the previous block
}

// NewHistory returns an empty history of disturbances of length dx.
func NewHistory(dx int, set SafeSet) (*History, error) {
	if dx < 1 {
		return nil, fmt.Errorf("a disturbance has %d entries, expected at least 1", dx)
	}
	if err := set.Validate(); err != nil {
		return nil, err
	}
	m := set.Memory
	h := &History{
		set: set, dx: dx,
		w: make([]float64, m*dx), norms: make([]float64, m), powers: make([]float64, m+1),
		previous: make([]float64, m/2+1), oldest: make([]float64, m/2+1),
	}
	for i := range h.powers {
		h.powers[i] = math.Pow(set.Decay, float64(i))
	}
	return h, nil
}

// Push records the newest disturbance. One that is not finite is recorded as
// zero, and Push returns false.
func (h *History) Push(w []float64) bool {
	if h.newest++; h.newest == len(h.norms) {
		h.newest = 0
	}
	slot := h.w[h.newest*h.dx:][:h.dx]
	norm := computeNorm(w[:h.dx])
	ok := linalg.IsFinite(norm)
	if ok {
		copy(slot, w)
	} else {
		norm = 0
		clear(slot)
	}
	h.norms[h.newest] = norm
	h.radius = h.set.Radius * h.advance(norm)
	if !linalg.IsFinite(h.radius) {
		h.radius = 0 // The sum overflowed, and zero is safe whatever ρ is.
	}
	return ok
}

// advance moves the blocks on by one round and returns ρ/R.
func (h *History) advance(norm float64) float64 {
	m := len(h.norms)
	block := m / 2
	if block == 0 {
		return norm
	}
	if h.filled == block {
		h.previous, h.oldest = h.oldest, h.previous
		h.previousTotal, h.current, h.filled = h.current, 0, 0
	}
	h.filled++
	k := h.filled
	h.current = norm + h.set.Decay*h.current
	h.previous[k] = h.previous[k-1] + h.powers[k-1]*h.Norm(2*k)
	return h.current + h.powers[k]*h.previousTotal + h.powers[k+block]*h.oldest[m-block-k]
}

func (h *History) index(i int) int {
	j := h.newest + 1 - i
	if j < 0 {
		j += len(h.norms)
	}
	return j
}

// At returns w[t−i], for i from 1 (the newest) to m. It must not be changed.
func (h *History) At(i int) []float64 { return h.w[h.index(i)*h.dx:][:h.dx] }

// Norm returns ‖w[t−i]‖, for i from 1 to m.
func (h *History) Norm(i int) float64 { return h.norms[h.index(i)] }

// Radius returns ρ: a command q is safe exactly when ‖q‖ ≤ ρ.
func (h *History) Radius() float64 { return h.radius }

// SafeSet returns the set that the radius belongs to.
func (h *History) SafeSet() SafeSet { return h.set }

// Reset forgets every disturbance.
func (h *History) Reset() {
	clear(h.w)
	clear(h.norms)
	clear(h.previous)
	clear(h.oldest)
	h.newest, h.filled, h.current, h.previousTotal, h.radius = 0, 0, 0, 0, 0
}

// Policy returns matrices M_1 … M_m that play q from this history:
//
//	M_i = (R γ^(i−1) / ρ) q w[t−i]ᵀ / ‖w[t−i]‖
//
// They lie in the safe set when ‖q‖ ≤ ρ, and are zero when ρ is. This is the
// certificate that a command was safe; playing does not need it, and it allocates.
func (h *History) Policy(q []float64) []*mat.Dense {
	policy := make([]*mat.Dense, h.set.Memory)
	for i := range policy {
		policy[i] = mat.NewDense(len(q), h.dx, nil)
		norm := h.Norm(i + 1)
		if norm == 0 || h.radius == 0 {
			continue
		}
		bound := h.set.Bound(i + 1)
		for r, x := range q {
			for c, w := range h.At(i + 1) {
				policy[i].Set(r, c, bound*(x/h.radius)*(w/norm))
			}
		}
	}
	return policy
}
