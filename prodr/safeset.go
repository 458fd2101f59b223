package prodr

import (
	"fmt"
	"math"
)

// MaxMemory is the longest memory, in rounds, that a [SafeSet] may have.
const MaxMemory = 100_000

// SafeSet is the set D of disturbance-action policies q = Σ_{i=1..m} M_i w[t−i]
// with ‖M_i‖op ≤ R γ^(i−1). The zero value is not valid.
type SafeSet struct {
	Memory int     // m: how many past disturbances a policy reads
	Radius float64 // R: the bound on M_1, in units of q per unit of w
	Decay  float64 // γ, in (0, 1]: how fast the bound shrinks with age
}

// Validate reports the first field that is out of range.
func (s SafeSet) Validate() error {
	switch {
	case s.Memory < 1 || s.Memory > MaxMemory:
		return fmt.Errorf("safe set: memory is %d, expected 1 to %d", s.Memory, MaxMemory)
	case !(s.Radius >= 0) || math.IsInf(s.Radius, 0):
		return fmt.Errorf("safe set: radius is %g, expected a finite number that is not negative", s.Radius)
	case !(s.Decay > 0 && s.Decay <= 1):
		return fmt.Errorf("safe set: decay is %g, expected more than 0 and at most 1", s.Decay)
	}
	return nil
}

// Bound returns R γ^(i−1), the largest operator norm of M_i, for i from 1 to m.
func (s SafeSet) Bound(i int) float64 {
	return s.Radius * math.Pow(s.Decay, float64(i-1))
}
