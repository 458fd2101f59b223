package supervisor

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/prodr/prodr/internal/testutil"
)

// insideSector is an ExogenousRatio below every threshold.
const insideSector = 1e-9

// runSectorTest feeds ten time constants of an actuator's modelled output, and of the response to it.
func runSectorTest(signals func(time float64) (output, response float64)) *SectorTest {
	s := NewSectorTest(1)
	for time := 0.0; time < 10; time += stepInterval {
		output, response := signals(time)
		s.Update([]float64{response}, []float64{response - output}, 0, false, stepInterval)
	}
	return &s
}

func TestSectorTestClassifiesResponse(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for name, c := range map[string]struct {
		respond                             func(output, time float64) float64
		isExogenous, isDriven, isResponsive bool
	}{
		"dead zone":        {func(_, _ float64) float64 { return 0 }, false, false, false},
		"weak actuator":    {func(u, _ float64) float64 { return 0.6 * u }, false, true, true},
		"strong actuator":  {func(u, _ float64) float64 { return 1.7 * u }, false, true, true},
		"opposing load":    {func(u, _ float64) float64 { return u - 3 }, true, false, true},
		"assisting load":   {func(u, _ float64) float64 { return u + 5 }, true, true, true},
		"noisy, saturated": {func(u, _ float64) float64 { return 0.5 + 0.5*u + 5*random.NormFloat64() }, true, true, false},
	} {
		s := runSectorTest(func(time float64) (float64, float64) {
			output := 1 + 0.3*math.Sin(4*time)
			return output, c.respond(output, time)
		})
		if isExogenous := s.GetExogenousRatio() > minExogenousRatio; isExogenous != c.isExogenous || s.IsDriven() != c.isDriven || s.IsResponsive() != c.isResponsive {
			t.Errorf("%s: ratio %.3g, IsDriven %v, IsResponsive %v; expected %+v", name, s.GetExogenousRatio(), s.IsDriven(), s.IsResponsive(), c)
		}
	}
}

// Once LQR holds a constant load, the response is zero, as in a dead zone.
func TestSectorTestRemembersOnset(t *testing.T) {
	for load, expected := range map[float64]float64{1.5: 1, 3: 0} {
		s := NewSectorTest(1)
		s.Update([]float64{1}, []float64{1}, 0, true, stepInterval)
		for range 1000 {
			s.Update([]float64{0}, []float64{load}, 0, false, stepInterval)
		}
		testutil.AssertNear(t, "the exogenous ratio after an onset of 1", s.GetExogenousRatio(), expected, 1e-6)
	}
}

func TestAuthorityInsideSector(t *testing.T) {
	for name, c := range map[string]struct {
		observation Observation
		expected    float64
	}{
		"dead zone":       {Observation{}, 0},
		"follows a probe": {Observation{IsResponsive: true}, 1},
		"stiction":        {Observation{IsResponsive: true, IsStuck: true}, 0},
		"unstable plant":  {Observation{IsDriven: true}, 1},
	} {
		var a Authority
		c.observation.ExogenousRatio = insideSector
		_, fraction := simulateAuthority(&a, restTime-1, c.observation, helpfulCost)
		testutil.AssertNear(t, name+": the mean authority before restTime", fraction, 0, 0)
		simulateAuthority(&a, 50, c.observation, helpfulCost)
		_, fraction = simulateAuthority(&a, 200, c.observation, helpfulCost)
		testutil.AssertNear(t, name+": the mean authority", fraction, c.expected, c.expected*0.05+0.003)
	}
}

// The cost grows tenfold whatever the authority, as when LQR drifts through a dead zone.
func TestTrialLostInsideSector(t *testing.T) {
	a := newEngagedAuthority()
	simulateAuthority(a, 10, Observation{ExogenousRatio: insideSector}, func(float64, float64) float64 { return 10 })
	if !a.IsSuspended() {
		t.Fatal("IsSuspended is false, expected true")
	}
	_, fraction := simulateAuthority(a, 200, Observation{ExogenousRatio: insideSector}, helpfulCost)
	testutil.AssertAtMost(t, "the mean authority after that", fraction, 0)
}

func TestPlantNotWeakenedAfterFault(t *testing.T) {
	a := newEngagedAuthority()
	a.hasFaulted = true
	a.withdraw(observing)
	_, fraction := simulateAuthority(a, 50, Observation{ExogenousRatio: insideSector}, helpfulCost)
	testutil.AssertNear(t, "the mean authority", fraction, 0, 0)
}

func TestIgnoredCommandInsideSectorEndsLearning(t *testing.T) {
	a, o := newEngagedAuthority(), Observation{ExogenousRatio: insideSector, Response: Ignored}
	simulateAuthority(a, 2*stepInterval, o, helpfulCost)
	o.Response = Inconclusive
	_, fraction := simulateAuthority(a, 50, o, helpfulCost)
	testutil.AssertAtMost(t, "the mean authority", fraction, 0)
}
