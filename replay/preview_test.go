package replay

import (
	"math"
	"testing"

	"github.com/prodr/prodr/flightlog"
)

func TestPreviewEndsAtReferenceStep(t *testing.T) {
	p := preview{period: 0.02, maxInterval: 0.5}
	for k := range 100 {
		time := 0.02 * float64(k)
		p.rows = append(p.rows, flightlog.Row{Time: time, State: make([]float64, 6), Reference: []float64{time + float64(k/30), 0, 0, 1, 0, 0}})
		p.references = append(p.references, make([]float64, 6))
	}
	if references := p.getReferences(0); len(references) != 29 || math.Abs(references[28][0]-0.58) > 1e-9 {
		t.Errorf("got %v, expected the 29 references of the ramp before its step", references)
	}
}
