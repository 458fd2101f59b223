package replay

import (
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/prodr/prodr/controller"
	"github.com/prodr/prodr/internal/linalg"
	"github.com/prodr/prodr/internal/metrics"
)

// Caveat applies to every report.
const Caveat = "This is a prediction from the model. The model's residual is replayed as a disturbance that does not react " +
	"to the controller. Drag, a slung load and errors in gain, lag or delay do react, so a real flight can be worse, " +
	"or even unstable. A replay has no IMU, with which a multirotor's error can be lower than the range."

// Report compares the two flights over the scored steps. Those exclude one horizon after each
// start, in which ProDR removes the error that it took over, and the first 10 s of a multirotor's self-tuning.
type Report struct {
	Duration float64 `json:"duration"` // s scored
	Flown    Score   `json:"flown"`
	ProDR    Score   `json:"prodr"`

	Saturated  float64 `json:"saturated"`   // fraction of steps on which ProDR's command was limited
	Learning   float64 `json:"learning"`    // fraction of steps on which it applied its feed-forward
	Starts     int     `json:"starts"`      // times that it took over
	Lost       int     `json:"lost"`        // times that its state diverged
	SampleRate float64 `json:"sample_rate"` // Hz, of the states given
	Previewed  bool    `json:"previewed"`   // ProDR was given the future reference
}

// Score is one controller's RMSError, MaxError and Roughness. The error is that of the measured
// state, weighted as in the cost and in the unit of the state with the largest weight. For a
// quadrotor it is the distance from the reference, in metres.
type Score = metrics.Score

// String formats the comparison on one line.
func (r Report) String() string {
	if r.Duration == 0 {
		return "nothing to compare yet"
	}
	return fmt.Sprintf("over %.0f s, RMS error %.3g as flown and %.3g predicted for ProDR; roughness %.3g and %.3g",
		r.Duration, r.Flown.RMSError, r.ProDR.RMSError, r.Flown.Roughness, r.ProDR.Roughness)
}

// Report returns the comparison so far.
func (e *Engine) Report() Report {
	s := &e.scoring
	r := s.counts
	if s.stateCount > 0 {
		r.SampleRate = float64(s.stateCount) / s.stateDuration
	}
	if stepCount := float64(s.flown.SampleCount()); stepCount > 0 {
		r.Duration, r.Saturated, r.Learning = stepCount*s.period, float64(s.saturatedCount)/stepCount, float64(s.learningCount)/stepCount
		r.Flown, r.ProDR = s.flown.Score(), s.predicted.Score()
	}
	return r
}

// scoring accumulates a Report.
type scoring struct {
	period                       float64 // s
	unscoredSteps                int     // after each start
	weight                       linalg.Sparse
	trackingError, weightedError []float64

	counts                        Report // only Starts, Lost and Previewed
	flown, predicted              metrics.Scorer
	saturatedCount, learningCount int
	stateCount                    int
	stateDuration                 float64 // s
}

// newScoring weights an error of the outputs as the cost weights the state that equilibrium maps it to.
func newScoring(d *controller.Design, equilibrium *mat.Dense) scoring {
	weight := &mat.Dense{}
	weight.Product(equilibrium.T(), d.Problem.Rx, equilibrium)
	if maxWeight := mat.Max(weight); maxWeight > 0 {
		weight.Scale(1/maxWeight, weight)
	}
	s := scoring{
		period: d.Problem.Period(), unscoredSteps: d.Horizon, weight: linalg.NewSparse(weight),
		trackingError: make([]float64, d.Outputs), weightedError: make([]float64, d.Outputs),
	}
	for _, scorer := range []*metrics.Scorer{&s.flown, &s.predicted} {
		scorer.Skip(make([]float64, d.Inputs)) // allocates now, so that Add does not
	}
	return s
}

func (s *scoring) addStateInterval(interval float64) {
	s.stateCount++
	s.stateDuration += interval
}

func (s *scoring) addStatus(status controller.Status) {
	if status.Saturated {
		s.saturatedCount++
	}
	if status.Mode == controller.Learning {
		s.learningCount++
	}
}

// addSide gives one controller's step to its scorer.
func (s *scoring) addSide(scorer *metrics.Scorer, state, reference, command []float64, isScored bool) Side {
	s.weight.Mul(s.weightedError, floats.SubTo(s.trackingError, state, reference))
	norm := math.Sqrt(max(0, floats.Dot(s.trackingError, s.weightedError)))
	if isScored {
		scorer.Add(norm, command, s.period)
	} else {
		scorer.Skip(command)
	}
	return Side{norm, command}
}
