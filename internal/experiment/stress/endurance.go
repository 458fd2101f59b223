package stress

import (
	"context"
	"fmt"
	"math"
	"runtime"

	"gonum.org/v1/gonum/spatial/r3"

	"github.com/prodr/prodr/controller"
	"github.com/prodr/prodr/sim"
	"github.com/prodr/prodr/sim/wind"
)

// The schedule of each hour of the long flight, in seconds from its start. The first two minutes are the
// probe, with the same wind and the same noise in every hour: a calm, then a gust that starts at once.
// Changing wind follows, then a dead calm with exact sensors, in which the estimators have no excitation.
// In every sixth hour the dead calm takes the place of the changing wind too.
const (
	gustStart     = 60
	learningEnd   = 70
	probeEnd      = 120
	deadCalmStart = 3000
	hour          = 3600
)

// Tolerances of a later probe, relative to the first.
const (
	errorTolerance = 1.25      // times the error
	heapTolerance  = 128 << 10 // bytes more; a leak of one byte a step passes this within the first hour
)

// A Probe is the result of a test that is repeated every hour. Errors are RMS, in metres.
type Probe struct {
	Hour     int     `json:"hour"`
	Calm     float64 `json:"calm_error"`     // in the last half minute before the gust: drift would show here
	Learning float64 `json:"learning_error"` // in the first ten seconds of the gust
	Learned  float64 `json:"learned_error"`  // in the rest of it
	Heap     uint64  `json:"heap_bytes"`     // live in the whole process
}

// Endurance is the result of the long flight.
type Endurance struct {
	sim.Score
	Commands   int     `json:"commands"`
	Violations int     `json:"commands_out_of_limits"`
	Probes     []Probe `json:"probes"` // the first is of a new controller
}

// Failure says why the flight failed, or is empty.
func (e Endurance) Failure() string {
	switch {
	case e.Violations > 0:
		return fmt.Sprintf("gave %d commands out of limits", e.Violations)
	case e.Crashed || e.MaxError > flyAwayDistance:
		return "crashed"
	}
	for _, p := range e.Probes {
		switch first := e.Probes[0]; {
		case p.Heap > first.Heap+heapTolerance:
			return fmt.Sprintf("memory had grown by %d KiB at hour %d", (p.Heap-first.Heap)>>10, p.Hour)
		case p.Calm > errorTolerance*first.Calm:
			return fmt.Sprintf("the error in calm had drifted to %.2f mm at hour %d", 1000*p.Calm, p.Hour)
		case p.Learned > errorTolerance*first.Learned:
			return fmt.Sprintf("the error in the gust had drifted to %.2f mm at hour %d", 1000*p.Learned, p.Hour)
		case p.Learning > errorTolerance*first.Learning:
			return fmt.Sprintf("learning had slowed, to an error of %.2f mm, at hour %d", 1000*p.Learning, p.Hour)
		}
	}
	return ""
}

// FlyEndurance hovers for some hours and one last probe. It measures the process's memory, so it must run alone.
func FlyEndurance(ctx context.Context, cfg controller.Config, model *sim.Model, seed uint64, hours int) (Endurance, error) {
	control, err := sim.NewProDRController(cfg)
	if err != nil {
		return Endurance{}, err
	}
	var commands commandCheck
	cfg = control.Controller.Design().Config
	control.OnCommand = func(command controller.Command) { commands.add(&cfg, &command) }
	e := Endurance{Probes: make([]Probe, 0, hours+1)}
	var calm, learning, learned sim.Scorer
	// A redesign in progress holds a second plan, which is no growth. So the heap is the lesser of two measurements.
	const heapInterval = 0.5 // s
	heapProbeCount := 0
	flight := sim.Flight{Wind: enduranceWind{}, Seed: seed, Duration: float64(hours*hour + probeEnd + 1)}
	flight.OnSample = func(s sim.Sample) error {
		switch h, t := splitHours(s.Time); {
		case h < len(e.Probes) && t >= probeEnd+heapInterval && heapProbeCount < len(e.Probes):
			e.Probes[h].Heap, heapProbeCount = min(e.Probes[h].Heap, measureLiveHeap()), len(e.Probes)
		case h < len(e.Probes) || t < gustStart/2:
		case t < gustStart:
			calm.Add(s)
		case t < learningEnd:
			learning.Add(s)
		case t < probeEnd:
			learned.Add(s)
		default:
			e.Probes = append(e.Probes, Probe{h, calm.Score().RMSError, learning.Score().RMSError, learned.Score().RMSError, measureLiveHeap()})
			calm, learning, learned = sim.Scorer{}, sim.Scorer{}, sim.Scorer{}
		}
		return nil
	}
	e.Score, err = flight.Fly(ctx, sim.NewQuadrotor(sim.Airframe{Model: model}), &noisyController{inner: control, seed: seed})
	e.Commands, e.Violations = commands.count, commands.violationCount
	return e, err
}

func measureLiveHeap() uint64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.GC() // A sync.Pool, such as that of gonum's workspaces, keeps its items for one more cycle.
	runtime.ReadMemStats(&stats)
	return stats.HeapAlloc
}

// splitHours splits a time into whole hours and seconds.
func splitHours(t float64) (hours int, seconds float64) {
	whole := math.Floor(t / hour)
	return int(whole), t - whole*hour
}

func isDeadCalm(t float64) bool {
	h, t := splitHours(t)
	return t >= deadCalmStart || h%6 == 5 && t >= probeEnd
}

// enduranceWind is the long flight's wind.Model.
type enduranceWind struct{}

func (enduranceWind) Start(seed uint64) wind.Wind {
	gust, changing := wind.Gust(0.4).Start(seed), wind.Regimes{Period: 30, Speed: 5}.Start(seed)
	return func(t float64) r3.Vec {
		switch _, s := splitHours(t); {
		case s < gustStart || isDeadCalm(t):
			return r3.Vec{}
		case s < probeEnd:
			return gust(s - gustStart)
		}
		return changing(t)
	}
}

// noisyController adds the long flight's noise to true states. It starts again each hour.
type noisyController struct {
	inner    sim.Controller
	seed     uint64
	hour     int
	sensor   *sim.Sensor
	measured sim.State
}

func (s *noisyController) UpdatePosition(t float64, truth sim.State, path sim.Path) sim.Command {
	if h, _ := splitHours(t); s.sensor == nil || h != s.hour {
		s.sensor, s.hour = sim.NewSensor(sim.DefaultNoise, s.seed), h
	}
	if s.measured = truth; !isDeadCalm(t) {
		s.measured = s.sensor.Measure(truth)
	}
	return s.inner.UpdatePosition(t, s.measured, path)
}

func (s *noisyController) UpdateAttitude(command sim.Command, _ sim.State) []float64 {
	return s.inner.UpdateAttitude(command, s.measured)
}
