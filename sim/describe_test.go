package sim

import (
	"testing"

	"github.com/prodr/prodr/controller"
	"github.com/prodr/prodr/internal/testutil"
)

func TestDescribeVehicle(t *testing.T) {
	preset := testutil.Must(LoadConfig(""))
	if model := testutil.Must(DescribeVehicle(&preset)); model != DefaultModel {
		t.Errorf("the preset describes %+v, expected DefaultModel", model)
	}

	expected := testutil.Must(FindModel("hexacopter"))
	cfg := expected.Config()
	cfg.Model.Lag = []float64{0.07, 0.07, 0.035}
	model := testutil.Must(DescribeVehicle(&cfg))
	if len(model.Rotors) != 6 || model.Mass != expected.Mass || model.Inertia != expected.Inertia || model.MotorLag != 0.035 {
		t.Errorf("got %+v, expected the constants of %+v", model, expected)
	}
	assertNear(t, "maximum rotor speed", model.MaxRotorSpeed, expected.MaxRotorSpeed, 1e-9)
}

func TestDescribeVehicleFromMassAlone(t *testing.T) {
	cfg := testutil.Must(controller.Parse(map[string]any{
		"rate": 50.0, "model.kind": "quadrotor", "model.mass": 0.05, "limits.tilt": 0.6, "limits.thrust": 1.1,
	}))
	model := testutil.Must(DescribeVehicle(&cfg))
	flight := Flight{Noise: DefaultNoise, Duration: 12}
	score := testutil.Must(flight.Fly(t.Context(), NewQuadrotor(Airframe{Model: model}), testutil.Must(NewController(PID, cfg))))
	if model.Mass != 0.05 || score.Crashed || score.RMSError > 0.02 {
		t.Errorf("a vehicle of %g kg scores %+v, expected 0.05 kg and a steady hover", model.Mass, score)
	}
}
