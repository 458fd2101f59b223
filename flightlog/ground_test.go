package flightlog

import (
	"fmt"
	"slices"
	"testing"
)

func TestExtendGroundOverTakeoffAndTouchdown(t *testing.T) {
	log := &Log{Layout: Quadrotor}
	heights := []float64{5, 5, 5, 5.1, 6, 7, 3, 2.1, 2, 2}
	for k, height := range heights {
		log.Rows = append(log.Rows,
			Row{Time: float64(k), State: []float64{0, 0, height, 0, 0, 0}, Command: make([]float64, 3), Grounded: k == 0 || k == len(heights)-1})
	}
	log.extendGround()
	for k, row := range log.Rows {
		if row.Grounded != (k < 4 || k > 6) {
			t.Errorf("row %d at %g m: Grounded is %v", k, heights[k], row.Grounded)
		}
	}
}

func TestGroundDetectionInCSV(t *testing.T) {
	text := "time,x0,x1,x2,x3,x4,x5,u0,u1,u2\n"
	for _, height := range []string{"0", "0.01", "1", "0.1", "2", "0"} {
		text += "0,0,0," + height + ",0,0,0,0,0,0\n"
	}
	log, err := readText(t, text, Mapping{Quadrotor: true})
	requireNoError(t, err)
	for k, expected := range []bool{true, true, false, false, false, true} {
		if log.Rows[k].Grounded != expected {
			t.Errorf("row %d: grounded %v", k, !expected)
		}
	}
	log, err = readText(t, text, Mapping{Quadrotor: true, State: []string{"x0", "x1", "x2*1+3", "x3", "x4", "x5"}})
	requireNoError(t, err)
	if log.Rows[0].Grounded {
		t.Error("a hover at 3 m was taken for the ground")
	}
}

func TestGroundDetectionBetweenFlights(t *testing.T) {
	// At 10 Hz: a hover at 5 m, 0.2 s without thrust, a landing on a roof at 3 m, 1 s at rest, and a lift-off.
	heights := slices.Concat(slices.Repeat([]float64{5}, 10), []float64{4, 3.1}, slices.Repeat([]float64{3}, 10), []float64{3.1, 4, 5})
	text := "time,x0,x1,x2,x3,x4,x5,u0,u1,u2\n"
	for k, height := range heights {
		command := 0
		if k == 3 || k == 4 || height == 3 {
			command = -100
		}
		text += fmt.Sprintf("%g,0,0,%g,0,0,0,0,0,%d\n", float64(k)/10, height, command)
	}
	log, err := readText(t, text, Mapping{Quadrotor: true})
	requireNoError(t, err)
	for k, row := range log.Rows {
		if row.Grounded != (heights[k] < 4) {
			t.Errorf("row %d at %g m: Grounded is %v", k, heights[k], row.Grounded)
		}
	}
}
