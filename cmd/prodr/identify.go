package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/prodr/prodr/controller"
	"github.com/prodr/prodr/flightlog"
	"github.com/prodr/prodr/identify"
	"github.com/prodr/prodr/internal/chart"
	"github.com/prodr/prodr/internal/outfile"
	"github.com/prodr/prodr/internal/rosparam"
)

func init() { register(newIdentifyCommand) }

// identifyOptions holds the flags of prodr identify.
type identifyOptions struct {
	log               logOptions
	params, out, plot string
	fit               identify.Options
	json              bool
}

func newIdentifyCommand() *cobra.Command {
	var o identifyOptions
	cmd := &cobra.Command{
		Use:   "identify LOG...",
		Short: "Fit a model to flight logs, and write a parameter file",
		Long: `Fit a model to logs that any controller recorded, in any wind: gain, lag and delay on each axis of a
quadrotor, or else A and B with a lag and a delay on each input. Several logs of one plant are pooled.
Show the fit on held-out data, and write a parameter file. If the logs do not determine the model, as
in a hover, write nothing and fail with the cause.

` + logUsage,
		Example: `  prodr fly --pilots pid --trajectory steps --record flight.csv
  prodr identify flight.csv --out robot.yaml --plot fit.png
  prodr identify first.ulg second.ulg --params robot.yaml --out refitted.yaml
  prodr identify cart.csv --time t --state pos,angle --command force`,
		Args: requireLog,
		RunE: o.run,
	}
	o.log.addFlags(cmd)
	flags := cmd.Flags()
	flags.StringVarP(&o.out, "out", "o", "identified.yaml", "the parameter `FILE` to write")
	flags.StringVar(&o.params, "params", "", "a parameter `FILE` that gives all but the model")
	flags.StringVar(&o.plot, "plot", "", "draw the fit on held-out data to `FILE` (.png or .svg)")
	flags.Float64Var(&o.fit.Rate, "rate", 0, "a linear model's rate in `HZ`, if lower than the log's (default: as in --params, or the log's)")
	flags.IntVar(&o.fit.Order, "order", 0, "a linear model's number of `STATES`, with those that were not logged (default: from the data)")
	flags.BoolVar(&o.json, "json", false, "print the result as JSON, in seconds")
	return cmd
}

func requireLog(cmd *cobra.Command, args []string) error {
	if len(args) == 0 {
		return fmt.Errorf("expected a log (see %s --help)", cmd.CommandPath())
	}
	return nil
}

func (o *identifyOptions) run(cmd *cobra.Command, paths []string) error {
	if err := o.checkOutputs(paths, cmd.Flags().Changed("out")); err != nil {
		return err
	}
	base, err := o.readBase()
	if err != nil {
		return err
	}
	logs, err := o.log.readAll(cmd, paths)
	if err != nil {
		return err
	}
	progress := newProgress(cmd.ErrOrStderr(), "Fitting")
	o.fit.Progress = progress.updateCount
	result, err := identify.FitLogs(logs, o.fit)
	progress.finish()
	if err != nil {
		return err
	}
	if err := printResult(cmd.OutOrStdout(), o.json, result, result.String()); err != nil {
		return err
	}
	if o.plot != "" {
		if err := fitFigure(result).Save(o.plot); err != nil {
			return err
		}
	}
	return o.writeParameters(cmd, result, logs, base)
}

func (o *identifyOptions) checkOutputs(logPaths []string, isOutGiven bool) error {
	inputs := append(slices.Clone(logPaths), o.params)
	if _, err := os.Lstat(o.out); err == nil && !isOutGiven {
		return fmt.Errorf("%s exists: name it with --out to replace it, or name another file", o.out)
	}
	if err := outfile.Check(o.out, inputs...); err != nil || o.plot == "" {
		return err
	}
	if filepath.Clean(o.plot) == filepath.Clean(o.out) {
		return errors.New("--plot and --out name the same file")
	}
	return chart.Check(o.plot, inputs...)
}

// readBase reads --params, whose kind and rate then apply to the log.
func (o *identifyOptions) readBase() (map[string]any, error) {
	if !(o.fit.Rate >= 0) {
		return nil, fmt.Errorf("--rate is %g, expected a positive number", o.fit.Rate)
	}
	if o.params == "" {
		return nil, nil
	}
	base, err := rosparam.ReadFile(o.params)
	if err != nil {
		return nil, err
	}
	if base["model.kind"] == controller.KindQuadrotor {
		o.log.mapping.Quadrotor = true
	}
	if o.fit.Rate == 0 {
		switch rate := base["rate"].(type) {
		case float64:
			o.fit.Rate = rate
		case int64:
			o.fit.Rate = float64(rate)
		}
	}
	return base, nil
}

// poolRows returns one log with the rows of all, for statistics that do not depend on their order.
func poolRows(logs []*flightlog.Log) *flightlog.Log {
	pooled := &flightlog.Log{Layout: logs[0].Layout}
	for _, log := range logs {
		pooled.Rows = append(pooled.Rows, log.Rows...)
	}
	return pooled
}

func (o *identifyOptions) writeParameters(cmd *cobra.Command, result *identify.Result, logs []*flightlog.Log, base map[string]any) error {
	text, err := result.ParameterFile(poolRows(logs), base)
	if err != nil {
		return fmt.Errorf("no parameter file written: %w", err)
	}
	if err := outfile.Write(o.out, func(w io.Writer) error { _, err := w.Write(text); return err }); err != nil {
		return err
	}
	if slices.ContainsFunc(result.Inputs, func(in identify.Input) bool { return !in.IsAccepted() }) {
		cmd.PrintErrf("\nAn axis that was not identified keeps its old values. To identify it, %s.\n", identify.Advice)
	}
	cmd.PrintErrf("\nWrote %s. Read its first lines, then check it with: prodr design --params %[1]s\n", o.out)
	return nil
}
