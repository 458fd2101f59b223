package stress

import (
	"math"
	"reflect"
	"strings"
	"testing"

	"gonum.org/v1/gonum/num/quat"
	"gonum.org/v1/gonum/spatial/r3"

	"github.com/prodr/prodr/controller"
	"github.com/prodr/prodr/internal/testutil"
	"github.com/prodr/prodr/sim"
	"github.com/prodr/prodr/sim/wind"
)

func loadPreset(t *testing.T) controller.Config {
	t.Helper()
	cfg, err := sim.LoadConfig("")
	if err != nil {
		t.Fatal(err)
	}
	return cfg
}

func runCampaign(t *testing.T, c Campaign) []Outcome {
	t.Helper()
	outcomes, err := c.Run(t.Context())
	if err != nil || len(outcomes) != c.Flights {
		t.Fatalf("%d outcomes, %v", len(outcomes), err)
	}
	return outcomes
}

func TestMissionsWithFaults(t *testing.T) {
	count := 100
	if testing.Short() {
		count = 20
	}
	for _, o := range runCampaign(t, Campaign{Config: loadPreset(t), Seed: 1, Flights: count, Kinds: Kinds}) {
		if o.Failure != "" && o.Unsurvivable == "" {
			t.Errorf("seed %d %s: %s", o.Seed, o.Failure, o.Scenario)
		}
	}
}

func TestHardMissions(t *testing.T) {
	for name, seed := range map[string]uint64{
		"a spike of the velocity straight after one of the position": 1000925,
		"identification at full thrust on a tether":                  1002714,
		"a light vehicle's gain behind an attitude loop":             1003493,
		"a probe of a light vehicle behind 94 ms of delay":           1002495,
		"a probe straight after an outage":                           1002997,
		"a payload dropped on a tether":                              1003586,
		"a jump of the height that a gap hides, in the landing":      2004270,
		"a jump of the height that a gap hides, in the spool-up":     2005825,
		"a vertical command behind 86 ms of delay":                   2001305,
		"a gust at the touch-down":                                   4002986,
		"a spike of the velocity in the first sample":                6009061,
		"a weak vehicle that leaves a wall under a slew limit":       8006876,
		"outages before a light vehicle is identified":               9007714,
		"a long outage after a light vehicle's lift-off":             10006051,
		"an odd stamp straight before a clock step":                  3001888,
	} {
		if o := runCampaign(t, Campaign{Config: loadPreset(t), Seed: seed, Flights: 1, Kinds: Kinds})[0]; o.Failure != "" {
			t.Errorf("%s (seed %d): %s", name, seed, o.Failure)
		}
	}
}

func expectMissionsPass(t *testing.T, airframe string, seeds ...uint64) {
	t.Helper()
	model := testutil.Must(sim.FindModel(airframe))
	for _, seed := range seeds {
		if o := runCampaign(t, Campaign{Config: model.Config(), Model: model, Seed: seed, Flights: 1, Kinds: Kinds})[0]; o.Failure != "" {
			t.Errorf("seed %d: %s", seed, o.Failure)
		}
	}
}

// These vehicles have under 1.5 times their weight in thrust, and an attitude loop with twice its modelled latency.
func TestWeakAirframeBehindSlowAttitudeLoop(t *testing.T) {
	expectMissionsPass(t, "heavy", 259, 899, 1057, 1253, 1713, 1727, 2483, 3031, 3083, 3619, 6003)
}

// Gains that plan with most of the soft design's slew limit sustain a swing of metres behind this much latency.
func TestSlowAttitudeLoopSettlesAfterTether(t *testing.T) {
	expectMissionsPass(t, "micro", 40089, 40311, 40469)
}

// The tuned gains answer a sudden landing, or the release from a wall, with a rotation that the rotors cannot stop.
func TestWeakAirframeDoesNotOvershootItsTilt(t *testing.T) {
	expectMissionsPass(t, "heavy", 200184, 200636, 302978, 303070, 12000758)
}

// The odometry stops just after one rotor was commanded to zero.
func TestFailsafeLevelsAfterSaturation(t *testing.T) { expectMissionsPass(t, "micro", 21000126) }

func TestLightVehicleHeldOnWallHasNotLanded(t *testing.T) { expectMissionsPass(t, "agile", 581) }

func TestGainsDoNotRiseInLanding(t *testing.T) { expectMissionsPass(t, "heavy", 40349) }

func TestFailsafeDescendsAfterPayloadDropInClimb(t *testing.T) { expectMissionsPass(t, "agile", 40222) }

func TestWeakAirframeSurvivesGustsBeforeItIsIdentified(t *testing.T) {
	expectMissionsPass(t, "heavy", 20796, 20874)
}

// The 10 kg airframe has little torque, so a large error can start a limit cycle that the learner would sustain.
func TestSlowAirframeRecoversFromLargeErrors(t *testing.T) {
	expectMissionsPass(t, "heavy", 106, 866, 2328)
}

func TestMissionIsDeterminedBySeed(t *testing.T) {
	inSeries := runCampaign(t, Campaign{Config: loadPreset(t), Seed: 5, Flights: 3, Kinds: Kinds})[2]
	if alone := runCampaign(t, Campaign{Config: loadPreset(t), Seed: 7, Flights: 1, Kinds: Kinds})[0]; !reflect.DeepEqual(alone, inSeries) {
		t.Errorf("alone: %+v\nin a series: %+v", alone, inSeries)
	}
}

func TestEachFaultReachesMission(t *testing.T) {
	testutil.SkipIfShort(t, "flies missions for each fault")
	const maxSeed = 20 // some faults occur in only a fifth of the missions
	cfg, clean := loadPreset(t), map[uint64]sim.Score{}
	isChanged := func(seed uint64, kind string) bool {
		if _, ok := clean[seed]; !ok {
			clean[seed] = runCampaign(t, Campaign{Config: cfg, Seed: seed, Flights: 1})[0].Score
		}
		return runCampaign(t, Campaign{Config: cfg, Seed: seed, Flights: 1, Kinds: []string{kind}})[0].Score != clean[seed]
	}
	for _, kind := range Kinds {
		if kind == "duplicates" {
			if isChanged(1, kind) {
				t.Error("duplicates change the score")
			}
			continue
		}
		for seed := uint64(1); !isChanged(seed, kind); seed++ {
			if seed == maxSeed {
				t.Fatalf("%s changes nothing", kind)
			}
		}
	}
}

// linkedController is the controller behind a faulty link.
type linkedController struct {
	*sim.ProDRController
	link *faultyLink
}

func (c linkedController) UpdatePosition(t float64, measured sim.State, path sim.Path) sim.Command {
	return c.Deliver(t, path, c.link.transmit(measured.Odometry(t))...)
}

// In these two flights an inner loop holds a hard correction through an outage: after a jump of the
// estimate, and during the take-off.
func TestHeldCommandDuringOutage(t *testing.T) {
	for _, seed := range []uint64{101047, 304295} {
		var enabled [kindCount]bool
		for kind := range delay + 1 {
			enabled[kind] = true
		}
		faults, cfg := newFaultSource(seed, enabled), loadPreset(t)
		cfg.Wiring.Output = controller.OutputAcceleration
		link, control := newFaultyLink(faults), testutil.Must(sim.NewProDRController(cfg))
		airframe := sim.Airframe{MassError: faults.drawSize(mass, -0.3, 0.3), ThrustError: faults.drawSize(thrust, -0.3, 0.3)}
		windName, path := drawTask(seed)
		flight := sim.Flight{
			Wind: testutil.Must(wind.Parse(windName)), Path: testutil.Must(sim.ParsePath(path)),
			Noise: sim.DefaultNoise, Seed: seed, Duration: 60, Delay: faults.drawSize(delay, 0, 0.1),
		}
		if score := testutil.Must(flight.Fly(t.Context(), sim.NewQuadrotor(airframe), linkedController{control, link})); score.Crashed {
			t.Errorf("seed %d crashed", seed)
		}
	}
}

func TestLinkRepeatsReordersAndDrops(t *testing.T) {
	l := newFaultyLink(newFaultSource(1, [kindCount]bool{dropouts: true, duplicates: true, reordering: true}))
	var repeats, late, longest int
	newest := sim.Stamp(-sim.Tick)
	for tick := range 100_000 {
		for _, o := range l.transmit(sim.State{Orientation: quat.Number{Real: 1}}.Odometry(float64(tick) * sim.Tick)) {
			if o.Stamp == newest {
				repeats++
			} else if o.Stamp < newest {
				late++
			}
			longest, newest = max(longest, int((o.Stamp-newest).Milliseconds())), max(newest, o.Stamp)
		}
	}
	if repeats < 1000 || late < 1000 || longest < 400 {
		t.Errorf("%d repeats, %d late, and the longest outage is %d ms", repeats, late, longest)
	}
}

func TestLimitCheck(t *testing.T) {
	cfg := controller.Config{
		Model: controller.Model{Mass: 2, MotorConstant: 1e-5}, Limits: controller.Limits{Tilt: math.Pi / 4, Thrust: 40},
	}
	for command, expected := range map[*controller.Command]bool{
		{Acceleration: r3.Vec{X: 9.8}, Rotors: []float64{1000, 0, 0, 0}}: true,
		{Acceleration: r3.Vec{X: 7, Y: 7}}:                               false,
		{Acceleration: r3.Vec{Z: 10.2}}:                                  false,
		{Acceleration: r3.Vec{Z: -10}}:                                   false,
		{Acceleration: r3.Vec{Y: math.NaN()}}:                            false,
		{Yaw: math.NaN()}:                                                false,
		{Rotors: []float64{3: 1001}}:                                     false,
		{Rotors: []float64{1: math.NaN()}}:                               false,
	} {
		if isWithinLimits(&cfg, command) != expected {
			t.Errorf("%+v: expected %v", command, expected)
		}
	}
}

func TestEnduranceHasNoDrift(t *testing.T) {
	if testing.Short() {
		t.Skip("flies for two simulated hours")
	}
	e, err := FlyEndurance(t.Context(), loadPreset(t), nil, 1, 2)
	if err != nil || len(e.Probes) != 3 || e.Failure() != "" || e.Probes[2].Learning == 0 {
		t.Errorf("%v %s: %+v", err, e.Failure(), e)
	}
}

// delayedGust is a gust that starts at once, after so many seconds of calm.
type delayedGust float64

func (calm delayedGust) Start(seed uint64) wind.Wind {
	gust := wind.Gust(0.4).Start(seed)
	return func(t float64) r3.Vec {
		if t < float64(calm) {
			return r3.Vec{}
		}
		return gust(t - float64(calm))
	}
}

func TestGustResponseAfterLongCalm(t *testing.T) {
	testutil.SkipIfShort(t, "flies for 14 simulated minutes")
	measureMaxError := func(seed uint64, calm float64) float64 {
		control, err := sim.NewProDRController(loadPreset(t))
		if err != nil {
			t.Fatal(err)
		}
		flight := sim.Flight{Wind: delayedGust(calm), Noise: sim.DefaultNoise, Seed: seed, Duration: calm + 10}
		score, err := flight.Fly(t.Context(), sim.NewQuadrotor(sim.Airframe{}), control)
		if err != nil {
			t.Fatal(err)
		}
		return score.MaxError
	}
	for seed := range uint64(4) {
		if early, late := measureMaxError(seed, sim.TakeOff), measureMaxError(seed, 180); late > errorTolerance*early {
			t.Errorf("seed %d: displaced %.0f mm after a long calm, and %.0f mm after a short one", seed, 1000*late, 1000*early)
		}
	}
}

func TestEnduranceFailureMessages(t *testing.T) {
	first := Probe{Calm: 1, Learning: 1, Learned: 1}
	for expected, later := range map[string]Probe{
		"memory": {Heap: 1 << 20}, "drifted": {Calm: 1.3}, "slowed": {Learning: 1.3},
	} {
		e := Endurance{Score: sim.Score{MaxError: 0.1}, Probes: []Probe{first, later}}
		if !strings.Contains(e.Failure(), expected) {
			t.Errorf("%+v gives %q, expected %q", later, e.Failure(), expected)
		}
	}
}
