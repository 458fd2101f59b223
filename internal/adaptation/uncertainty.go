package adaptation

import "math"

// uncertaintyInflation widens the standard errors from the likelihood's curvature, which assume that
// the autoregression is exact.
const uncertaintyInflation = 3

// estimateUncertainty fits parabolas through the screened hypotheses.
func (s *search) estimateUncertainty() {
	getPoint := func(index int) (gain, response point) {
		h, cost := s.queue[index], s.queue[index].cost-s.current.cost
		return point{h.Gain - s.current.Gain, cost}, point{h.Lag + h.Delay - s.current.Lag - s.current.Delay, cost}
	}
	weaker, _ := getPoint(screenedWeaker)
	stronger, _ := getPoint(screenedStronger)
	_, faster := getPoint(screenedFaster)
	_, slower := getPoint(screenedSlower)
	if faster.offset == 0 { // The response cannot be shorter, so take it to be at the minimum.
		faster = point{-slower.offset, slower.cost}
	}
	s.gainUncertainty, s.responseUncertainty = computeStandardError(weaker, stronger), computeStandardError(faster, slower)
}

// point is a parameter's offset from its estimate, and the rise of the negative log-likelihood there.
type point struct{ offset, cost float64 }

// computeStandardError returns the parameter's root mean square offset under the parabola through
// the origin and two points.
func computeStandardError(a, b point) float64 {
	curvature := 2 * (b.cost/b.offset - a.cost/a.offset) / (b.offset - a.offset)
	if !(curvature > 0) {
		return math.Inf(1)
	}
	return math.Hypot(a.offset/2-a.cost/a.offset/curvature, uncertaintyInflation/math.Sqrt(curvature))
}
