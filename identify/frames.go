package identify

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat/combin"
)

// frameHypothesis says that a vector was logged in other axes: row i gives axis i from the logged ones.
type frameHypothesis struct {
	rows        [axisCount][axisCount]float64
	description string
	// complexity is the evidence that it needs, relative to that for one inverted sign.
	complexity float64
}

// listSignedPermutations returns every combination of swapped axes and inverted signs.
func listSignedPermutations() []frameHypothesis {
	var hypotheses []frameHypothesis
	for _, sources := range combin.Permutations(axisCount, axisCount) {
		for signBits := range 1 << axisCount {
			h := frameHypothesis{complexity: 0.75}
			var faults []string
			for axis, source := range sources {
				h.rows[axis][source] = 1
				if sources[source] == axis && axis < source {
					faults = append(faults, fmt.Sprintf("%c and %c are swapped", "xyz"[axis], "xyz"[source]))
				} else if sources[source] != axis {
					faults = append(faults, fmt.Sprintf("%c is logged as %c", "xyz"[axis], "xyz"[source]))
				}
				if signBits>>axis&1 == 1 {
					h.rows[axis][source] = -1
					faults = append(faults, fmt.Sprintf("%c has an inverted sign", "xyz"[axis]))
				}
			}
			if len(faults) > 0 {
				h.description, h.complexity = strings.Join(faults, ", "), h.complexity+0.25*float64(len(faults))
				hypotheses = append(hypotheses, h)
			}
		}
	}
	return hypotheses
}

// listYawRotations returns the rotations about z in steps of 30° that are not signed permutations.
func listYawRotations() []frameHypothesis {
	var hypotheses []frameHypothesis
	for _, degrees := range []float64{-150, -120, -60, -30, 30, 60, 120, 150} {
		sine, cosine := math.Sincos(degrees * math.Pi / 180)
		hypotheses = append(hypotheses, frameHypothesis{
			rows:        [axisCount][axisCount]float64{{cosine, -sine, 0}, {sine, cosine, 0}, {0, 0, 1}},
			description: fmt.Sprintf("x and y are rotated by about %.0f°", math.Abs(degrees)), complexity: 3,
		})
	}
	return hypotheses
}

// findFrameFault describes the hypothesis with the lowest cost, summed over the axes, if that is lower
// than the cost of the logged axes by its complexity times threshold. Otherwise it returns "".
func findFrameFault(hypotheses []frameHypothesis, computeCost func(axis int, row [axisCount]float64) float64, threshold float64) string {
	var costs [axisCount]map[[axisCount]float64]float64 // by axis and row
	sumCosts := func(rows [axisCount][axisCount]float64) (sum float64) {
		for axis, row := range rows {
			if costs[axis] == nil {
				costs[axis] = map[[axisCount]float64]float64{}
			}
			if _, isKnown := costs[axis][row]; !isKnown {
				costs[axis][row] = computeCost(axis, row)
			}
			sum += costs[axis][row]
		}
		return sum
	}
	bestCost, fault := sumCosts([axisCount][axisCount]float64{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}), ""
	for _, h := range hypotheses {
		if cost := sumCosts(h.rows) + h.complexity*threshold; cost < bestCost {
			bestCost, fault = cost, h.description
		}
	}
	return fault
}

// subtractMapped returns signal − factor · Σ weights[j] · vector[j].
func subtractMapped(signal []float64, factor float64, weights [axisCount]float64, vector [axisCount][]float64) []float64 {
	difference := slices.Clone(signal)
	for j, weight := range weights {
		floats.AddScaled(difference, -factor*weight, vector[j])
	}
	return difference
}
