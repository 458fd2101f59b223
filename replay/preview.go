package replay

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/prodr/prodr/flightlog"
)

// preview reads the future reference from a log.
type preview struct {
	period, maxInterval float64         // s
	rows                []flightlog.Row // from just before the present
	references          [][]float64     // by step of the horizon
}

// getReferences returns the reference at the steps after time, up to the log's next gap or the
// reference's next step, which the logged controller could not foresee either.
func (p *preview) getReferences(time float64) [][]float64 {
	count := 0
	from := p.rows[0]
	for _, to := range p.rows[1:] {
		interval := to.Time - from.Time
		if count == len(p.references) || from.Reference == nil || to.Reference == nil || math.Abs(interval) > p.maxInterval {
			break
		}
		if interval <= 0 || slices.Equal(to.Reference, from.Reference) && to.State == nil {
			continue // out of order, or the row only repeats the reference
		}
		if isReferenceStep(from.Reference, to.Reference, interval) {
			break
		}
		for ; count < len(p.references); count++ {
			stepTime := time + float64(count+1)*p.period
			if stepTime > to.Time+stampTolerance*p.period {
				break
			}
			interpolate(p.references[count], from.Reference, to.Reference, (stepTime-from.Time)/interval)
		}
		from = to
	}
	return p.references[:count]
}

// isReferenceStep reports whether a quadrotor's reference moves further, in interval seconds, than its
// velocity explains. A trajectory that is updated at a low rate is not a step.
func isReferenceStep(from, to []float64, interval float64) bool {
	const tolerance, maxUpdateInterval = 0.02, 0.15 // m, s
	speed := max(floats.Norm(from[3:], 2), floats.Norm(to[3:], 2))
	return floats.Distance(from[:3], to[:3], 2) > tolerance+speed*(interval+maxUpdateInterval)
}
