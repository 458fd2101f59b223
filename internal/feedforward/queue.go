package feedforward

import (
	"math"
	"time"

	"github.com/prodr/prodr/internal/linalg"
)

// queueCapacity is how many estimates may wait for their step.
const queueCapacity = 64

// EstimateQueue matches stamped disturbance estimates to model steps.
type EstimateQueue struct {
	period  time.Duration
	pending []stampedEstimate // oldest first
}

type stampedEstimate struct {
	stamp time.Duration
	d     []float64
}

// NewEstimateQueue returns an empty queue for estimates of inputCount entries.
func NewEstimateQueue(inputCount int, period time.Duration) *EstimateQueue {
	pending := make([]stampedEstimate, queueCapacity)
	for i := range pending {
		pending[i].d = make([]float64, inputCount)
	}
	return &EstimateQueue{period: period, pending: pending[:0]}
}

// Push copies an estimate. If the queue is full, it drops the one farthest from now.
func (q *EstimateQueue) Push(stamp, now time.Duration, d []float64) {
	if len(q.pending) == queueCapacity {
		if q.pending[queueCapacity-1].stamp-now > now-q.pending[0].stamp {
			q.pending = q.pending[:queueCapacity-1]
		} else {
			q.discardOldest(1)
		}
	}
	i := len(q.pending)
	q.pending = q.pending[:i+1]
	q.pending[i].stamp = stamp
	copy(q.pending[i].d, d)
	for ; i > 0 && q.pending[i-1].stamp > stamp; i-- {
		q.pending[i-1], q.pending[i] = q.pending[i], q.pending[i-1]
	}
}

// PopDue removes the estimates for the step at this stamp and for earlier ones, and passes
// each to add with its age in steps.
func (q *EstimateQueue) PopDue(stamp time.Duration, add func(age int, d []float64) bool) {
	count := 0
	for ; count < len(q.pending) && q.pending[count].stamp <= stamp+q.period/2; count++ {
		age := math.Round(float64(stamp-q.pending[count].stamp) / float64(q.period))
		add(int(linalg.Clamp(age, 0, math.MaxInt32)), q.pending[count].d)
	}
	q.discardOldest(count)
}

// discardOldest drops count estimates, and keeps their storage.
func (q *EstimateQueue) discardOldest(count int) {
	kept := len(q.pending) - count
	for i := range kept {
		q.pending[i], q.pending[i+count] = q.pending[i+count], q.pending[i]
	}
	q.pending = q.pending[:kept]
}
