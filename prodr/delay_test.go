package prodr

import (
	"slices"
	"testing"

	"pgregory.net/rapid"
)

// recordingRegressor is a regressor that records the rounds it sees. In these tests a
// round's feature and its target both equal its number.
type recordingRegressor struct {
	t         *rapid.T
	undelayed bool // each update must be for the latest prediction
	latest    float64
	updates   *[]int
}

func (r *recordingRegressor) Predict(x, q []float64) { r.latest, q[0] = x[0], 0 }
func (r *recordingRegressor) Reset()                 {}
func (r *recordingRegressor) Update(x []float64, loss *Loss) {
	if x[0] != loss.Target[0] || (r.undelayed && x[0] != r.latest) {
		r.t.Fatalf("features of round %g, target of round %g, last prediction for round %g", x[0], loss.Target[0], r.latest)
	}
	*r.updates = append(*r.updates, loss.Number)
}

// playShuffled completes, drops and expires rounds in a random order. It returns the
// rounds completed, and the most that were outstanding when a round began.
func playShuffled(t *rapid.T, cfg Config, learner Learner) (completed []int, maxOutstanding int) {
	p := newWrapper(t, cfg, learner)
	var pending []int
	for n := range 60 {
		pending = slices.DeleteFunc(pending, func(round int) bool { return round <= n-cfg.Window })
		maxOutstanding = max(maxOutstanding, len(pending))
		p.Observe([]float64{float64(n)})
		pending = append(pending, p.Play([]float64{0}))
		for range rapid.IntRange(0, min(3, len(pending))).Draw(t, "answers") {
			i := rapid.IntRange(0, len(pending)-1).Draw(t, "which")
			if rapid.IntRange(0, 9).Draw(t, "drop") == 7 {
				p.Drop(pending[i])
			} else {
				p.Feedback(pending[i], []float64{float64(pending[i])})
				completed = append(completed, pending[i])
			}
			pending = slices.Delete(pending, i, i+1)
		}
	}
	return completed, maxOutstanding
}

func TestPoolSizeUnderRandomDelays(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		cfg := newScalarConfig(1, rapid.IntRange(1, 30).Draw(t, "window"))
		var updates []int
		pool, err := NewPool(cfg, func() (Regressor, error) { return &recordingRegressor{t: t, undelayed: true, updates: &updates}, nil })
		requireNoError(t, err)
		completed, maxOutstanding := playShuffled(t, cfg, pool)
		if pool.Size() != maxOutstanding+1 {
			t.Fatalf("%d instances for at most %d rounds outstanding", pool.Size(), maxOutstanding)
		}
		if !slices.Equal(updates, completed) {
			t.Fatalf("learned rounds %v, expected %v", updates, completed)
		}
	})
}

func TestSingleUpdatesInArrivalOrder(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		cfg := newScalarConfig(1, rapid.IntRange(1, 30).Draw(t, "window"))
		var updates []int
		single, err := NewSingle(cfg, &recordingRegressor{t: t, updates: &updates})
		requireNoError(t, err)
		if completed, _ := playShuffled(t, cfg, single); !slices.Equal(updates, completed) {
			t.Fatalf("learned rounds %v, expected %v", updates, completed)
		}
	})
}
