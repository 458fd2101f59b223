package campaign

import (
	"reflect"
	"testing"

	"github.com/prodr/prodr/internal/testutil"
)

func TestCampaignCostRelativeToLQR(t *testing.T) {
	if testing.Short() {
		t.Skip("975 runs take several seconds")
	}
	report := testutil.Must(Execute(t.Context(), 1, nil))
	testutil.AssertAtMost(t, "the excluded runs", float64(report.Excluded), 50)
	testutil.AssertAtMost(t, "the geometric mean", report.GeometricMean, 0.6)
	testutil.AssertAtMost(t, "the 95th percentile", report.Percentile95, 1.1)
	testutil.AssertAtMost(t, "the worst ratio", report.Worst, 1.5)
}

// In each of these runs the residual depends on the command, in a way that no linear actuator explains.
func TestCampaignNonlinearRuns(t *testing.T) {
	for _, c := range []struct {
		seed uint64
		run  Run
	}{
		{1, Run{Plant: "magnetic levitation", Imperfection: "friction", Disturbance: "periodic"}},
		{3, Run{Plant: "non-minimum-phase", Imperfection: "deadband", Disturbance: "quiet"}},
		{4, Run{Plant: "flexible joint", Imperfection: "encoder", Disturbance: "quiet"}},
		{4, Run{Plant: "coupled masses", Imperfection: "friction", Disturbance: "periodic"}},
		{6, Run{Plant: "heater", Imperfection: "deadband", Disturbance: "quiet"}},
		{7, Run{Plant: "cart-pole", Imperfection: "friction", Disturbance: "quiet"}},
		{8, Run{Plant: "magnetic levitation", Imperfection: "slew limit", Disturbance: "white"}},
		{201, Run{Plant: "cart-pole", Imperfection: "saturation", Disturbance: "periodic"}},
		{12, Run{Plant: "flexible joint", Imperfection: "friction", Disturbance: "quiet"}},
		{13, Run{Plant: "servo", Imperfection: "backlash", Disturbance: "quiet"}},
		{204, Run{Plant: "flexible joint", Imperfection: "deadband", Disturbance: "quiet"}},
		{208, Run{Plant: "cart-pole", Imperfection: "slew limit", Disturbance: "turbulent"}},
		{210, Run{Plant: "coupled masses", Imperfection: "deadband", Disturbance: "quiet"}},
		{222, Run{Plant: "flexible joint", Imperfection: "friction", Disturbance: "constant"}},
		{302, Run{Plant: "ball and beam", Imperfection: "saturation", Disturbance: "turbulent"}},
		{303, Run{Plant: "stiff axis", Imperfection: "slew limit", Disturbance: "periodic"}},
		{303, Run{Plant: "stiff axis", Imperfection: "saturation", Disturbance: "turbulent"}},
		{302, Run{Plant: "heater", Imperfection: "combined", Disturbance: "white"}},
		{305, Run{Plant: "servo", Imperfection: "resonance", Disturbance: "white"}},
		{304, Run{Plant: "motor speed", Imperfection: "backlash", Disturbance: "quiet"}},
		{323, Run{Plant: "magnetic levitation", Imperfection: "slew limit", Disturbance: "turbulent"}},
		{330, Run{Plant: "unstable scalar", Imperfection: "slew limit", Disturbance: "periodic"}},
		{365, Run{Plant: "cart-pole", Imperfection: "slew limit", Disturbance: "constant"}},
		{352, Run{Plant: "heater", Imperfection: "slew limit", Disturbance: "white"}},
		{384, Run{Plant: "magnetic levitation", Imperfection: "slew limit", Disturbance: "white"}},
		{813, Run{Plant: "magnetic levitation", Imperfection: "slew limit", Disturbance: "white"}},
		{819, Run{Plant: "cart-pole", Imperfection: "slew limit", Disturbance: "white"}},
		{1378, Run{Plant: "servo", Imperfection: "slew limit", Disturbance: "turbulent"}},
		{32, Run{Plant: "ball and beam", Imperfection: "slew limit", Disturbance: "periodic"}},
	} {
		report := testutil.Must(Execute(t.Context(), c.seed, func(r Run) bool { return r == c.run }))
		if len(report.Runs) != 1 || report.Worst > 1.5 {
			t.Errorf("seed %d: got %+v, expected one run with a cost ratio of at most 1.5", c.seed, report.Runs)
		}
	}
}

func TestCampaignReproducible(t *testing.T) {
	include := func(r Run) bool { return r.Plant == "double integrator" && r.Imperfection == "combined" }
	first, second := testutil.Must(Execute(t.Context(), 2, include)), testutil.Must(Execute(t.Context(), 2, include))
	if len(first.Runs) != len(disturbanceKinds) || !reflect.DeepEqual(first, second) {
		t.Errorf("got %+v, and then %+v", first, second)
	}
}
