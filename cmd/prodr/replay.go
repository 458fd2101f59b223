package main

import (
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/prodr/prodr/controller"
	"github.com/prodr/prodr/flightlog"
	"github.com/prodr/prodr/identify"
	"github.com/prodr/prodr/internal/chart"
	"github.com/prodr/prodr/replay"
	"github.com/prodr/prodr/sim"
)

func init() { register(newReplayCommand) }

// replayOptions holds the flags of prodr replay.
type replayOptions struct {
	log                   logOptions
	params, learner, plot string
	json                  bool
}

func newReplayCommand() *cobra.Command {
	var o replayOptions
	cmd := &cobra.Command{
		Use:   "replay LOG...",
		Short: "Predict from a flight log what ProDR would have changed",
		Long: `Check that the model explains a log, recover the disturbance, and fly ProDR against it on the model.
Compare the error and the roughness of the commands with those that were flown, and give the range of
the error over the model's uncertainty. A log that contradicts the model is refused with the cause.

` + logUsage,
		Example: `  prodr fly --pilots pid --record flight.csv
  prodr replay flight.csv --plot replay.png
  prodr replay flight.ulg --params robot.yaml --json
  prodr replay cart.csv --params cart.yaml --time t --state pos,vel,angle,spin --command force`,
		Args: requireLog,
		RunE: o.run,
	}
	o.log.addFlags(cmd)
	flags := cmd.Flags()
	flags.StringVar(&o.params, "params", "", "the parameter `FILE` of the model and of ProDR (default for a quadrotor: the preset, or its fit to the log)")
	flags.StringVar(&o.learner, "learner", "", "ProDR's `LEARNER`: fast, paper or none (default: as in the parameters)")
	flags.StringVar(&o.plot, "plot", "", "draw both flights to `FILE` (.png or .svg)")
	flags.BoolVar(&o.json, "json", false, "print the report as JSON")
	registerCompletions(cmd, "learner", controller.Fast, controller.Paper, controller.None)
	return cmd
}

func (o *replayOptions) run(cmd *cobra.Command, paths []string) error {
	if o.plot != "" {
		if err := chart.Check(o.plot, append(slices.Clone(paths), o.params)...); err != nil {
			return err
		}
	}
	log, cfg, err := o.load(cmd, paths)
	if err != nil {
		return err
	}
	var options replay.Options
	modelNote := "The model is the built-in preset. For your own vehicle, run prodr identify and give --params."
	if o.params == "" {
		// Predict reports a fault of the log, and needs no fit.
		if options.Fit, err = identify.Fit(log, 0); err == nil && options.Fit.Err() == nil && hasOtherResponse(options.Fit, cfg.Model) {
			cfg.Model = options.Fit.ApplyActuators(cfg.Model)
			modelNote = "The model is the built-in preset, with gain, lag and delay fitted to this log. For your own limits and stiffness, give --params."
		}
	}
	trace := newReplayTrace(log, cfg)
	if o.plot != "" {
		options.Watch = trace.add
	}
	progress := newProgress(cmd.ErrOrStderr(), "Replaying")
	options.Progress = progress.updateCount
	prediction, err := replay.Predict(log, cfg, options)
	progress.finish()
	if err != nil {
		return err
	}
	if o.params == "" {
		prediction.Notes = slices.Insert(prediction.Notes, 0, modelNote)
	}
	if err := printResult(cmd.OutOrStdout(), o.json, prediction, formatPrediction(prediction, log.Quadrotor)); err != nil || o.plot == "" {
		return err
	}
	return trace.buildFigure().Save(o.plot)
}

// load reads the parameters, whose kind then applies to the log, and the log.
func (o *replayOptions) load(cmd *cobra.Command, paths []string) (_ *flightlog.Log, cfg controller.Config, err error) {
	if o.params == "" {
		cfg, err = sim.LoadConfig("")
		cfg.Wiring.Output = controller.OutputAcceleration // The preset's rotors are not those of the logged vehicle.
	} else if cfg, err = controller.Load(o.params); cfg.Model.Kind == controller.KindQuadrotor {
		o.log.mapping.Quadrotor = true
	}
	if err != nil {
		return nil, cfg, err
	}
	if o.learner != "" {
		cfg.Learner = o.learner
	}
	logs, err := o.log.readAll(cmd, paths)
	switch {
	case err != nil:
		return nil, cfg, err
	case len(logs) > 1:
		return nil, cfg, fmt.Errorf("the files hold %d flights, expected one: replay them one at a time", len(logs))
	case o.params == "" && !logs[0].Quadrotor:
		return nil, cfg, errors.New("the log is not a quadrotor's, so its model is needed: give --params, which prodr identify writes, or --quadrotor")
	}
	return logs[0], cfg, nil
}

// hasOtherResponse reports whether lag plus delay of a horizontal axis of the model is outside the
// fitted interval. That is what makes the preset's controller oscillate on another vehicle.
func hasOtherResponse(fit *identify.Result, model controller.Model) bool {
	for j, in := range fit.Inputs[:2] {
		response := model.Lag[j%len(model.Lag)] + model.Delay[j%len(model.Delay)]
		if in.IsAccepted() && math.Abs(in.Lag+in.Delay-response) > in.ResponseUncertainty {
			return true
		}
	}
	return false
}

func formatPrediction(p *replay.Prediction, isQuadrotor bool) string {
	formatError, formatRoughness := func(x float64) string { return fmt.Sprintf("%.4g", x) }, func(x float64) string { return fmt.Sprintf("%.4g", x) }
	if isQuadrotor {
		formatError = func(x float64) string { return fmt.Sprintf("%.1f mm", 1000*x) }
		formatRoughness = func(x float64) string { return fmt.Sprintf("%.2f m/s³", x) }
	}
	var text strings.Builder
	const rowFormat = "%-18s %12s %12s %13s\n"
	fmt.Fprintf(&text, "Replayed %.0f s\n\n"+rowFormat, p.Duration, "", "RMS error", "worst error", "roughness")
	fmt.Fprintf(&text, rowFormat, "as flown", formatError(p.Flown.RMSError), formatError(p.Flown.MaxError), formatRoughness(p.Flown.Roughness))
	fmt.Fprintf(&text, rowFormat, "ProDR, predicted", formatError(p.ProDR.RMSError), formatError(p.ProDR.MaxError), formatRoughness(p.ProDR.Roughness))
	fmt.Fprintf(&text, "\nOver the model's uncertainty, ProDR's RMS error is %s to %s.\n\n", formatError(p.Range.Low), formatError(p.Range.High))
	for _, note := range append(slices.Clone(p.Notes), p.Caveat) {
		text.WriteString(strings.ReplaceAll(note, ". ", ".\n") + "\n")
	}
	return text.String()
}

// printResult prints a command's result as JSON, or else its text.
func printResult(w io.Writer, asJSON bool, result any, text string) error {
	if asJSON {
		return printJSON(w, result)
	}
	_, err := io.WriteString(w, text)
	return err
}
