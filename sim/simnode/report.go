package simnode

import (
	"github.com/prodr/prodr/node/ros"
	"github.com/prodr/prodr/sim"
)

// Result is what a run with a duration prints for each vehicle, as JSON. Like
// prodr fly, it scores the true position after take-off.
type Result struct {
	Vehicle  string  `json:"vehicle,omitempty"` // its namespace, or the baseline's name
	RMSError float64 `json:"rms_error"`         // m
	MaxError float64 `json:"max_error"`         // m
	Crashed  bool    `json:"crashed"`
}

// errorReporter scores one vehicle's whole flight, and logs its error in each period.
type errorReporter struct {
	log           *ros.Logger
	name          string
	total, recent sim.Scorer
}

func newErrorReporter(log *ros.Logger, name string, startTime, duration float64) errorReporter {
	r := errorReporter{log: log, name: name, total: sim.Scorer{From: sim.TakeOff}, recent: sim.Scorer{From: startTime}}
	if duration > 0 {
		r.total.From = min(sim.TakeOff, duration/2)
	}
	return r
}

// add scores a sample. Without a setpoint there is no error, and the log gives the position.
func (r *errorReporter) add(sample sim.Sample, hasSetpoint bool, period float64) {
	if hasSetpoint {
		r.total.Add(sample)
		r.recent.Add(sample)
	}
	elapsed := sample.Time - r.recent.From
	if elapsed < period-sim.Tick/2 {
		return
	}
	prefix := ""
	if r.name != "" {
		prefix = r.name + ": "
	}
	switch recent, p := r.recent.Score(), sample.Truth.Position; {
	case recent.Crashed:
		r.log.Warnf("%st = %.0f s: the vehicle is down or upside down, at (%.2f, %.2f, %.2f) m", prefix, sample.Time, p.X, p.Y, p.Z)
	case hasSetpoint:
		r.log.Infof("%st = %.0f s: position error %.1f mm RMS, %.1f mm at worst, over the last %.3g s",
			prefix, sample.Time, 1000*recent.RMSError, 1000*recent.MaxError, elapsed)
	default:
		r.log.Infof("%st = %.0f s: at (%.3f, %.3f, %.3f) m", prefix, sample.Time, p.X, p.Y, p.Z)
	}
	r.recent = sim.Scorer{From: sample.Time}
}

func (r *errorReporter) getResult() Result {
	score := r.total.Score()
	return Result{Vehicle: r.name, RMSError: score.RMSError, MaxError: score.MaxError, Crashed: score.Crashed}
}
