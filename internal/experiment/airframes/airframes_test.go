package airframes

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/spatial/r3"

	"github.com/prodr/prodr/controller"
	"github.com/prodr/prodr/internal/testutil"
	"github.com/prodr/prodr/sim"
)

const scenarioSeed = 20270107

func findScenario(name string) Scenario {
	scenarios := ListScenarios(scenarioSeed)
	return scenarios[slices.IndexFunc(scenarios, func(s Scenario) bool { return s.Name == name })]
}

// flyProDR flies a scenario, with the controller inside wrap, and returns the score and the final tuning.
func flyProDR(t *testing.T, s Scenario, model *sim.Model, cfg controller.Config, wrap func(sim.Controller) sim.Controller) (sim.Score, controller.Tuning) {
	t.Helper()
	prodr := testutil.Must(sim.NewProDRController(cfg))
	c := sim.Controller(prodr)
	if wrap != nil {
		c = wrap(c)
	}
	score := testutil.Must(s.Fly(t.Context(), model, c))
	if score.Crashed {
		t.Errorf("%s: the %s airframe crashed", s.Name, model.Name)
	}
	return score, prodr.Controller.Tuning()
}

func TestRunAgainstTunedBaselines(t *testing.T) {
	if testing.Short() {
		t.Skip("375 flights")
	}
	report := testutil.Must(Run(t.Context(), Options{Seed: scenarioSeed, Models: sim.Models}))
	t.Log("\n", report)
	for _, result := range report {
		for _, row := range result.Rows {
			// A baseline in a limit cycle would flatter ProDR. Under GNSS the drift alone is 5 cm.
			for name, score := range row.Scores {
				if score.Crashed || (score.RMSError > 0.03 && row.Scenario != "GNSS-like estimator") {
					t.Errorf("%s, %s: %s scores %+v", result.Airframe, row.Scenario, name, score)
				}
			}
		}
	}
	hard, smooth := report.Summarize(sim.ProDR, sim.INDI), report.Summarize(sim.ProDR, sim.SmoothINDI)
	testutil.AssertAtMost(t, "error relative to INDI", hard.Error, 0.9)
	testutil.AssertAtMost(t, "roughness relative to INDI", hard.Roughness, 0.25)
	testutil.AssertAtMost(t, "error relative to smooth INDI", smooth.Error, 0.6)
	testutil.AssertAtMost(t, "error without an IMU relative to INDI", report.Summarize(ProDRWithoutIMU, sim.INDI).Error, 1.3)
}

func TestMotorLagAndDragAreIdentified(t *testing.T) {
	for _, m := range sim.Models {
		score, tuning := flyProDR(t, findScenario("5 m/s eight"), m, m.Config(), nil)
		testutil.AssertAtMost(t, m.Name+": RMS error", score.RMSError, 0.002)
		testutil.AssertNear(t, m.Name+": motor lag", tuning.Lag+tuning.Delay, m.MotorLag, 0.002+0.25*m.MotorLag)
		const speed = 4 // m/s, typical of the eight
		drag := (m.LinearDrag + speed*m.QuadraticDrag.X + m.RotorDrag*m.HoverSpeed()*float64(len(m.Rotors))) / m.Mass
		testutil.AssertNear(t, m.Name+": drag", tuning.Drag, drag, 0.25*drag)
	}
}

func TestStiffnessIsTunedOnlyIfUnset(t *testing.T) {
	model, scenario := sim.DefaultModel, findScenario("light turbulence")
	for output, maxRatio := range map[string]float64{controller.OutputRotorSpeeds: 0.4, controller.OutputAcceleration: 1} {
		cfg := model.Config()
		cfg.Wiring.Output = output
		tuned, _ := flyProDR(t, scenario, model, cfg, nil)
		cfg.Cost.Stiffness = 4e4
		fixed, tuning := flyProDR(t, scenario, model, cfg, nil)
		testutil.AssertNear(t, output+": stiffness", tuning.Stiffness, 4e4, 0)
		testutil.AssertAtMost(t, output+": tuned error", tuned.RMSError, maxRatio*fixed.RMSError)
	}
}

// delayedRotors holds rotor commands back by a number of ticks, from a time on.
type delayedRotors struct {
	sim.Controller
	tickCount int
	from      float64 // s
	history   [][]float64
}

func (d *delayedRotors) UpdateAttitude(command sim.Command, measured sim.State) []float64 {
	d.history = append(d.history, slices.Clone(d.Controller.UpdateAttitude(command, measured)))
	newest := len(d.history) - 1
	if float64(newest)*sim.Tick < d.from {
		return d.history[newest]
	}
	return d.history[newest-d.tickCount]
}

// The gains that suit 5 ms motors are unstable behind 32 ms of delay.
func TestTuningBacksOffWhenDelayAppears(t *testing.T) {
	model, scenario := testutil.Must(sim.FindModel("agile")), findScenario("light turbulence")
	scenario.Flight.Settle = 14
	score, tuning := flyProDR(t, scenario, model, model.Config(), func(c sim.Controller) sim.Controller {
		return &delayedRotors{Controller: c, tickCount: 8, from: 7}
	})
	testutil.AssertNear(t, "lag and delay", tuning.Lag+tuning.Delay, 0.037, 0.008)
	testutil.AssertAtMost(t, "RMS error", score.RMSError, 0.01)
}

// Without the fallback to the soft design, the tuned gains enter a limit cycle when the rotors saturate.
func TestSaturatingGustSettles(t *testing.T) {
	for _, model := range sim.Models {
		scenario := findScenario("calm hover")
		scenario.Flight.Wind = windStep{time: 8, velocity: r3.Vec{X: 9.6, Y: 7.2}}
		score, _ := flyProDR(t, scenario, model, model.Config(), nil)
		testutil.AssertAtMost(t, model.Name+": RMS error", score.RMSError, 0.1)
	}
}

// poseOnly removes both velocities from the odometry.
type poseOnly struct{ sim.Controller }

func (p poseOnly) UpdatePosition(t float64, measured sim.State, path sim.Path) sim.Command {
	measured.Velocity, measured.AngularVelocity, measured.HasIMU = r3.Vec{}, r3.Vec{}, false
	return p.Controller.UpdatePosition(t, measured, path)
}

func TestFlightWithTwistLeftAtZero(t *testing.T) {
	model := sim.DefaultModel
	score, _ := flyProDR(t, findScenario("2 m/s eight in turbulence"), model, model.Config(), func(c sim.Controller) sim.Controller { return poseOnly{c} })
	testutil.AssertAtMost(t, "RMS error", score.RMSError, 0.03)
}

func TestSummarize(t *testing.T) {
	newRow := func(periodic bool, ours, theirs float64) Row {
		return Row{Periodic: periodic, Scores: map[string]sim.Score{"a": {RMSError: ours, Roughness: 1}, "b": {RMSError: theirs, Roughness: 4}}}
	}
	got := Report{{Rows: []Row{newRow(true, 1, 8)}}, {Rows: []Row{newRow(false, 6, 3)}}}.Summarize("a", "b")
	if math.Abs(got.Error-0.5)+math.Abs(got.PeriodicError-0.125)+math.Abs(got.WorstError-2)+math.Abs(got.Roughness-0.25) > 1e-12 {
		t.Errorf("got %+v, expected 0.5, 0.125, 2 and 0.25", got)
	}
}

// Stiffness beyond what the estimator can resolve would only roughen the commands.
func TestEstimatorDriftIsNotChased(t *testing.T) {
	model, s := sim.Models[1], findScenario("GNSS-like estimator")
	drifting, _ := flyProDR(t, s, model, model.Config(), nil)
	s.Flight.Noise = sim.MotionCaptureNoise
	precise, _ := flyProDR(t, s, model, model.Config(), nil)
	testutil.AssertAtMost(t, "roughness relative to that under motion capture", drifting.Roughness/precise.Roughness, 1.3)
}
