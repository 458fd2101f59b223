package shadow

import (
	"math"

	"github.com/prodr/prodr/controller"
	"github.com/prodr/prodr/flightlog"
)

// actuatorInverse infers the commands behind horizontal accelerations. These follow from the tilt
// that the vehicle has reached, so they have already passed through the model's delay and lag,
// which it inverts: u(t − delay) = a(t) + lag·a′(t). The vertical acceleration is computed from
// commanded thrust, and needs no inversion.
type actuatorInverse struct {
	delay    [2]int     // whole steps
	lag      [2]float64 // steps, including the fractional part of the delay
	rows     []flightlog.Row
	rowCount int // pushed so far
	output   flightlog.Row
}

func newActuatorInverse(cfg controller.Config) *actuatorInverse {
	a := &actuatorInverse{}
	for axis := range a.delay {
		toSteps := func(seconds []float64) float64 { return seconds[min(axis, len(seconds)-1)] * cfg.Rate }
		delay, fraction := math.Modf(toSteps(cfg.Model.Delay))
		a.delay[axis], a.lag[axis] = int(delay), toSteps(cfg.Model.Lag)+fraction
	}
	a.rows = make([]flightlog.Row, max(a.delay[0], a.delay[1])+3)
	return a
}

func copyRow(dst, src *flightlog.Row) {
	*dst = flightlog.Row{
		Time: src.Time, Status: src.Status, Grounded: src.Grounded, State: append(dst.State[:0], src.State...),
		Reference: append(dst.Reference[:0], src.Reference...), Command: append(dst.Command[:0], src.Command...),
	}
}

// pushRow takes a step and returns an earlier one with its inferred command, or nil until the buffer is full.
func (a *actuatorInverse) pushRow(row *flightlog.Row) *flightlog.Row {
	getRow := func(i int) *flightlog.Row { return &a.rows[(a.rowCount+i)%len(a.rows)] } // 0 is the oldest
	copyRow(getRow(0), row)
	if a.rowCount++; a.rowCount < len(a.rows) {
		return nil
	}
	copyRow(&a.output, getRow(1))
	for axis, delay := range a.delay {
		slope := (getRow(delay + 2).Command[axis] - getRow(delay).Command[axis]) / 2
		a.output.Command[axis] = getRow(delay + 1).Command[axis] + a.lag[axis]*slope
	}
	return &a.output
}
