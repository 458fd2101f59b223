package forecast

import (
	"testing"

	"gonum.org/v1/gonum/floats"
)

func TestUnrolledMethodsCoverEveryEntry(t *testing.T) {
	var v, w expertVector
	for i := range v {
		v[i], w[i] = float64(i+1), float64(i*i+2)
	}
	if got, expected := v.dot(&w), floats.Dot(v[:], w[:]); got != expected {
		t.Errorf("dot: got %g, expected %g", got, expected)
	}
	got := *v.getPredictors()
	got.add(w.getPredictors())
	got.addSquares(3, w.getPredictors())
	for i, x := range got {
		if expected := v[i] + w[i] + 3*w[i]*w[i]; x != expected {
			t.Errorf("add and addSquares: entry %d is %g, expected %g", i, x, expected)
		}
	}
}
