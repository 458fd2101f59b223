package lti

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/mat"
	"pgregory.net/rapid"
)

const period = 0.02

func TestDiscretizeDoubleIntegrator(t *testing.T) {
	model := Discretize(mat.NewDense(2, 2, []float64{0, 1, 0, 0}), mat.NewDense(2, 1, []float64{0, 1}), period)
	if !mat.EqualApprox(model.A, mat.NewDense(2, 2, []float64{1, period, 0, 1}), 1e-14) ||
		!mat.EqualApprox(model.B, mat.NewDense(2, 1, []float64{period * period / 2, period}), 1e-14) {
		t.Errorf("A = %v, B = %v", mat.Formatted(model.A), mat.Formatted(model.B))
	}
}

// The reference is the integral of the continuous step response, gain·(t − lag·(1 − e^(−t/lag))).
func TestFilterMatchesContinuousStepResponse(t *testing.T) {
	actuator := Actuator{Gain: 1.3, Lag: 0.07, Delay: 3 * period}
	filter, integral := actuator.NewFilter(period), 0.0
	for step := 1; step <= 30; step++ {
		integral += period * filter.Step(1)
		elapsed := max(0, float64(step)*period-actuator.Delay)
		if expected := actuator.Gain * (elapsed + actuator.Lag*math.Expm1(-elapsed/actuator.Lag)); math.Abs(integral-expected) > 1e-12 {
			t.Fatalf("step %d: integral %g, expected %g", step, integral, expected)
		}
	}
}

func TestFilterMatchesAugmentedModel(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		duration := rapid.OneOf(rapid.Just(0.0), rapid.Just(2*period), rapid.Float64Range(0.001, 0.2))
		actuator := Actuator{Gain: rapid.Float64Range(0.1, 3).Draw(t, "gain"), Lag: duration.Draw(t, "lag"), Delay: duration.Draw(t, "delay")}
		model := Augment(StateSpace{A: mat.NewDense(1, 1, nil), B: mat.NewDense(1, 1, []float64{1})}, []Actuator{actuator}, period)
		rows, columns := model.Transition.Dims()
		state, next, filter := mat.NewVecDense(columns, nil), mat.NewVecDense(rows, nil), actuator.NewFilter(period)
		for _, command := range rapid.SliceOfN(rapid.Float64Range(-1, 1), 30, 30).Draw(t, "commands") {
			state.SetVec(rows, command)
			next.MulVec(model.Transition, state)
			state.CopyVec(next)
			if output := filter.Step(command); math.Abs(output-next.AtVec(0)) > 1e-12 {
				t.Fatalf("filter output %g, model output %g", output, next.AtVec(0))
			}
		}
	})
}
