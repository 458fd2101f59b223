package replay

import (
	"errors"
	"fmt"
	"runtime"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/prodr/prodr/controller"
	"github.com/prodr/prodr/flightlog"
	"github.com/prodr/prodr/identify"
)

// ErrModelMismatch is wrapped by the errors of [Predict] for a log that contradicts the model.
var ErrModelMismatch = errors.New("the model does not explain the log")

// Options are the optional settings of [Predict].
type Options struct {
	// Watch, if set, is called on every step of the replay on the given model.
	Watch func(Step)
	// Fit is a model that was identified from the same log. If it is nil, Predict fits one.
	Fit *identify.Result
	// Progress, if set, is called after each further replay, from any goroutine.
	Progress func(done, total int)
}

// Prediction is a replay on the given model, with its uncertainty.
type Prediction struct {
	Report
	Range  Range    `json:"rms_error_range"`
	Notes  []string `json:"notes"` // what weakens this prediction in particular
	Caveat string   `json:"caveat"`
}

// Range bounds ProDR's RMS error over the plants that the log allows.
type Range struct {
	Low  float64 `json:"low"`
	High float64 `json:"high"`
}

// Predict checks that the model of cfg explains a log, and replays the log. It then replays it with
// the same controller on the plant that the log shows, and on the corners of that plant's
// uncertainty. Where the log does not determine the plant, it assumes an uncertainty around the model.
func Predict(log *flightlog.Log, cfg controller.Config, options Options) (*Prediction, error) {
	engine, err := New(cfg)
	if err != nil {
		return nil, err
	}
	if err := engine.checkDimensions(log); err != nil {
		return nil, err
	}
	design := engine.design
	model := getModel(design)
	outputLog := engine.outputs.projectLog(log)
	checkErr := model.CheckLog(outputLog)
	if checkErr != nil && !errors.Is(checkErr, identify.ErrTooShort) {
		return nil, fmt.Errorf("%w: %w", ErrModelMismatch, checkErr)
	}
	engine.Watch = options.Watch
	if err := engine.AddLog(log); err != nil { // It explains a log with nothing to score better than checkErr does.
		return nil, err
	}
	if checkErr != nil {
		return nil, fmt.Errorf("the model cannot be checked: %w", checkErr)
	}
	p := &Prediction{Report: engine.Report(), Caveat: Caveat}
	if err := checkReference(p.Report, log); err != nil {
		return nil, err
	}
	if err := checkTracking(p.Report); err != nil {
		return nil, fmt.Errorf("%w: %w", ErrModelMismatch, err)
	}

	plants := findPlausiblePlants(outputLog, model, options.Fit)
	rmsErrors, err := replayOnPlants(log, design, plants.listPlants(), options.Progress)
	if err != nil {
		return nil, err
	}
	if err := plants.checkAgreement(model, p.ProDR.RMSError, rmsErrors[0]); err != nil {
		return nil, fmt.Errorf("%w: %w", ErrModelMismatch, err)
	}
	p.Range = Range{p.ProDR.RMSError, p.ProDR.RMSError}
	for _, rmsError := range rmsErrors {
		p.Range = Range{min(p.Range.Low, rmsError), max(p.Range.High, rmsError)}
	}
	p.Notes = append(listNotes(p, log, design.Config), plants.listNotes(model)...)
	return p, nil
}

// checkReference refuses a log without a reference, if the one that is assumed for it cannot have been flown.
func checkReference(r Report, log *flightlog.Log) error {
	const maxHoverError = 0.5 // m, RMS
	switch {
	case log.References > 0:
	case log.Quadrotor && r.Flown.RMSError > maxHoverError:
		return fmt.Errorf("the log has no reference and is not a hover (%.1f m RMS from its median position): give --reference, or select a hover with --from and --to",
			r.Flown.RMSError)
	case !log.Quadrotor && r.Saturated > 0.9:
		return errors.New("the log has no reference, and the limits.* parameters do not let the plant reach zero: give --reference")
	}
	return nil
}

// checkTracking refuses a replay in which ProDR loses the plant that the logged controller held.
func checkTracking(r Report) error {
	const maxErrorRatio = 5 // of ProDR's RMS error to the flown one
	switch {
	case r.Lost == 0 && r.ProDR.RMSError <= maxErrorRatio*r.Flown.RMSError:
		return nil
	case r.Saturated > 0.05:
		return fmt.Errorf("on the model, ProDR is at its limits on %.0f%% of the steps and loses the plant: "+
			"the limits.* parameters are tighter than the logged commands, or the log has a collision or time on the ground", 100*r.Saturated)
	case r.Lost > 0:
		return fmt.Errorf("on the model, ProDR's state diverges %d times", r.Lost)
	}
	return nil
}

// replayOnPlants returns ProDR's RMS error on each plant, with the controller of one design.
func replayOnPlants(log *flightlog.Log, design *controller.Design, plants []identify.Model, progress func(done, total int)) ([]float64, error) {
	var doneCount atomic.Int64
	rmsErrors := make([]float64, len(plants))
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, plant := range plants {
		group.Go(func() error {
			engine, err := newEngine(design, plant)
			if err != nil {
				return err
			}
			rmsErrors[i] = controller.MaxMagnitude // if it diverges before any step is scored
			if engine.AddLog(log) == nil {
				rmsErrors[i] = min(rmsErrors[i], engine.Report().ProDR.RMSError)
			}
			if progress != nil {
				progress(int(doneCount.Add(1)), len(plants))
			}
			return nil
		})
	}
	return rmsErrors, group.Wait()
}

func listNotes(p *Prediction, log *flightlog.Log, cfg controller.Config) []string {
	const maxRangeRatio = 3 // of the range's upper end to the prediction, for a loop with margin
	notes := []string{}
	addNote := func(applies bool, format string, args ...any) {
		if applies {
			notes = append(notes, fmt.Sprintf(format, args...))
		}
	}
	addNote(p.Range.High > maxRangeRatio*p.ProDR.RMSError,
		"ProDR oscillates on some of the plants that the log allows. Use softer gains, or identify the model from a log with more excitation.")
	addNote(log.References == 0 && log.Quadrotor, "The log has no reference, so it is taken for a hover at its median position.")
	addNote(log.References == 0 && !log.Quadrotor, "The log has no reference, so it is taken to be zero.")
	addNote(p.Previewed, "ProDR previews the reference between its steps, as it does on the node's trajectory topic.")
	addNote(p.SampleRate < 0.75*cfg.Rate,
		"The log's %.3g Hz were interpolated to the model's %.3g Hz, which hides fast disturbances and favours ProDR.", p.SampleRate, cfg.Rate)
	addNote(p.ProDR.Roughness > 2*p.Flown.Roughness && p.Flown.Roughness > 0,
		"ProDR's commands are %.1f times as rough as the logged ones, so the log does not show that the actuators can follow them.", p.ProDR.Roughness/p.Flown.Roughness)
	addNote(p.Saturated > 0.01, "ProDR's command was limited on %.0f%% of the steps.", 100*p.Saturated)
	addNote(p.Learning < 0.9 && cfg.Learner != controller.None, "ProDR fell back to plain LQR on %.0f%% of the steps.", 100*(1-p.Learning))
	addNote(p.Starts > 1, "Gaps or time on the ground divide the log into %d parts, and ProDR restarted in each.", p.Starts)
	return notes
}
