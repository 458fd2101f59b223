package baseline

import (
	"math"

	"github.com/prodr/prodr/internal/metrics"
)

// Octave is the number of lattice points in a doubling of a gain.
const Octave = 32

// A Point is a tuning on a logarithmic lattice. Unused coordinates are zero.
type Point [10]int

// Factor returns the multiplier that coordinate index stands for.
func (p Point) Factor(index int) float64 { return math.Exp2(float64(p[index]) / Octave) }

// A Space is the set of tunings of one controller, whose gains have the type G.
type Space[G any] struct {
	Grid  []Point       // the starting points
	Steps []int         // by coordinate, the relative size of a move
	Gains func(Point) G // maps a lattice point to gains
	// MinSpacing is the finest spacing of the pattern search, in lattice points. Zero means 1.
	MinSpacing int
}

// A Search finds the best gains in a Space. It caches scores, so Evaluate must be deterministic.
type Search[G any] struct {
	Space    Space[G]
	Evaluate func(G) (metrics.FlightScore, error)

	scores map[Point]metrics.FlightScore
}

// FindBest returns the best gains and their score, ranked by [metrics.FlightScore.IsBetter]. It evaluates
// the grid, then runs a pattern search from the best grid point, halving the spacing down to
// MinSpacing. The score has Crashed set if every tuning crashed.
func (s *Search[G]) FindBest(maxRoughness float64) (G, metrics.FlightScore, error) {
	if s.scores == nil {
		s.scores = map[Point]metrics.FlightScore{}
	}
	var (
		best Point
		err  error
	)
	bestScore := metrics.FlightScore{Crashed: true}
	tryPoint := func(p Point) {
		score, cached := s.scores[p]
		if !cached && err == nil {
			if score, err = s.Evaluate(s.Space.Gains(p)); err == nil {
				s.scores[p] = score
			}
		}
		if err == nil && score.IsBetter(bestScore, maxRoughness) {
			best, bestScore = p, score
		}
	}
	for _, p := range s.Space.Grid {
		tryPoint(p)
	}
	// The moves at one spacing are bounded, because roughness falls without limit as the gains do.
	const maxMoves = 6
	for spacing := Octave / 4; spacing >= max(s.Space.MinSpacing, 1); spacing /= 2 {
		for range maxMoves {
			centre := best
			if len(s.Space.Steps) <= maxExhaustiveDimensions {
				for _, p := range s.Space.listNeighbours(centre, spacing) {
					tryPoint(p)
				}
			} else {
				s.Space.sweepCoordinates(&best, spacing, tryPoint)
			}
			if best == centre {
				break
			}
		}
	}
	return s.Space.Gains(best), bestScore, err
}

// maxExhaustiveDimensions is the largest number of coordinates for which every neighbour is evaluated.
const maxExhaustiveDimensions = 3

// sweepCoordinates moves along one coordinate at a time, for as long as tryPoint changes *best.
func (s Space[G]) sweepCoordinates(best *Point, spacing int, tryPoint func(Point)) {
	const maxMoves = 8
	for index, step := range s.Steps {
		for _, direction := range []int{1, -1} {
			for range maxMoves {
				p := *best
				p[index] += direction * step * spacing
				if tryPoint(p); *best != p {
					break
				}
			}
		}
	}
}

// listNeighbours returns the 3ⁿ points that differ from centre by at most one move in each coordinate.
func (s Space[G]) listNeighbours(centre Point, spacing int) []Point {
	points := []Point{centre}
	for index, step := range s.Steps {
		var expanded []Point
		for direction := -1; direction <= 1; direction++ {
			for _, p := range points {
				p[index] += direction * step * spacing
				expanded = append(expanded, p)
			}
		}
		points = expanded
	}
	return points
}
