package controller

import (
	"maps"
	"math"
	"reflect"
	"strings"
	"testing"
)

func documented() map[string]any {
	return map[string]any{
		"rate": 50.0, "model.a": []float64{1, 0.02, 0, 1}, "model.b": []float64{0.0002, 0.02},
		"cost.state": []float64{16, 2}, "cost.input": []float64{1}, "limits.min": []float64{-6}, "limits.max": []float64{6},
	}
}

func TestParseErrorsNameParameter(t *testing.T) {
	type values = map[string]any
	for _, c := range []struct {
		change   values
		expected string
	}{
		{values{"rate": "fast"}, `rate: got "fast", expected a number`},
		{values{"rate": 0.0}, "rate: got 0, expected 0.01 to 10000"},
		{values{"rate": nil}, "rate: missing"},
		{values{"limits.max": nil}, "limits.max: missing"},
		{values{"cost.stat": 1.0}, "cost.stat: unknown parameter; the nearest is cost.state"},
		{values{"learner": "best"}, `learner: got "best", expected one of fast, paper, none`},
		{values{"model.a": []float64{1, 2, 3}}, "model.a: got 3 numbers, expected a square matrix"},
		{values{"model.a": []float64{1, math.NaN(), 0, 1}}, "model.a: got NaN, expected a finite number"},
		{values{"model.a": make([]float64, 129*129)}, "model.a: got 129 states, expected at most 128"},
		{values{"model.b": []float64{1, 2, 3}}, "model.b: got 3 numbers, expected a multiple of 2"},
		{values{"model.b": []float64{1}}, "model.b: got 1 numbers, expected a multiple of 2"},
		{values{"model.b": []float64{1, 0}}, "model.a, model.b: the model cannot be stabilised"},
		{values{"model.lag": []float64{1, 2}}, "model.lag: got 2 numbers, expected 1"},
		{values{"model.delay": 100.0}, "model.delay: at this rate the model would have 5003 states, expected at most 400"},
		{values{"model.mass": 2.0}, "model.mass: belongs to model.kind quadrotor"},
		{values{"cost.state": []float64{0, 1}}, "cost.state: the model cannot be detected"},
		{values{"cost.state": []float64{1, 2, 3}}, "cost.state: got 3 numbers, expected 2 (the diagonal) or 4"},
		{values{"cost.state": []float64{1, 2, 2, 1}}, "cost.state: the least eigenvalue is -1, expected a positive semidefinite"},
		{values{"cost.state": []float64{1, 1, 0, 1}}, "cost.state: the matrix is not symmetric"},
		{values{"cost.input": []float64{-1}}, "cost.input: the least eigenvalue is -1, expected a positive semidefinite"},
		{values{"cost.input": []float64{0}, "cost.state": []float64{1, 0}}, "cost.input: with a weight of zero"},
		{values{"cost.input": nil}, "cost.input: got 0 numbers, expected 1"},
		{values{"limits.min": []float64{7}}, "limits.min: got 7 for input 0, expected less than limits.max"},
		{values{"limits.max": []float64{6, 6}}, "limits.max: got 2 numbers, expected 1"},
		{values{"failsafe.command": []float64{9}}, "failsafe.command: got 9 for input 0, expected -6 to 6"},
		{values{"safe_set.decay": 1.5}, "safe_set.decay: got 1.5, expected 0 to 1"},
		{values{"safe_set.memory": 2.5}, "safe_set.memory: got 2.5, expected a whole number"},
		{values{"safe_set.memory": int64(90_000), "learner": "paper"}, "safe_set.memory"},
	} {
		file := documented()
		maps.Copy(file, c.change)
		maps.DeleteFunc(file, func(_ string, value any) bool { return value == nil })
		cfg, err := Parse(file)
		if err == nil {
			_, err = New(cfg)
		}
		if err == nil || !strings.Contains(err.Error(), c.expected) {
			t.Errorf("got %v, expected %q", err, c.expected)
		}
	}
}

func TestParseCoercesTypes(t *testing.T) {
	typed := documented()
	maps.Copy(typed, map[string]any{"rate": int64(50), "cost.state": []int64{16, 2}, "cost.input": int64(1), "learner": "Fast", "use_sim_time": true})
	if got, expected := must(Parse(typed)), must(Parse(documented())); !reflect.DeepEqual(got, expected) {
		t.Errorf("got %+v, expected %+v", got, expected)
	}
}

func TestQuadrotorMinimumThrust(t *testing.T) {
	_, err := New(with(preset(), func(c *Config) { c.Limits.Thrust = 20 }))
	if err == nil || !strings.Contains(err.Error(), "limits.thrust: got 20 N, expected at least 21.58 N") {
		t.Errorf("got %v", err)
	}
}

func TestPresetFileMatchesDefaults(t *testing.T) {
	expected := must(with(preset(), func(c *Config) { *c = must(c.complete()); c.Wiring.Output = OutputRotorSpeeds }).complete())
	if got := must(Load("../config/quadrotor.yaml")); !reflect.DeepEqual(got, expected) {
		t.Errorf("got %+v, expected %+v", got, expected)
	}
}
