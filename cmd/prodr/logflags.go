package main

import (
	"fmt"
	"math"
	"path/filepath"
	"runtime/debug"
	"slices"

	"github.com/spf13/cobra"

	"github.com/prodr/prodr/flightlog"
)

// logUsage explains the flags of logOptions.
const logUsage = `LOG is a flight log of prodr, a PX4 ULog, an ArduPilot DataFlash log (.BIN), or a rosbag2 file or
directory, all of which need no flags. Or it is CSV, in one file or several, whose columns are named
with --time, --state, --command and --reference. These also override the choice in the other formats,
as topic.field. A name may carry a conversion: "stamp*1e-6" scales, "z*-1" changes the sign, and
"az*1-9.81" scales and shifts. With --quadrotor the state is position then velocity, and the command
is acceleration without gravity, with z up unless --ned is given.`

// slowLogRate is the rate, in Hz, under which a log is likely to be slower than its controller.
const slowLogRate = 24

// logOptions holds the flags that say how to read a log.
type logOptions struct {
	mapping                  flightlog.Mapping
	from, to, controllerRate float64
}

func (o *logOptions) addFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&o.mapping.Time, "time", "", "the `COLUMN` of time in seconds, or two as sec+nanosec (default time)")
	flags.StringSliceVar(&o.mapping.State, "state", nil, "the `COLUMNS` of the state, or its topic in a bag (default x0,x1,...)")
	flags.StringSliceVar(&o.mapping.Command, "command", nil, "the `COLUMNS` of the command applied, or its topic (default u0,u1,...)")
	flags.StringSliceVar(&o.mapping.Reference, "reference", nil, "the `COLUMNS` of the reference, or its topic (default r0,r1,...)")
	flags.StringSliceVar(&o.mapping.Attitude, "attitude", nil, "the `COLUMNS` of the commanded attitude, in place of --command: w,x,y,z or roll,pitch,yaw in rad")
	flags.StringVar(&o.mapping.Thrust, "thrust", "", "the `COLUMN` of the commanded thrust, in any unit proportional to force")
	flags.BoolVar(&o.mapping.Quadrotor, "quadrotor", false, "the mapped columns are a quadrotor's")
	flags.BoolVar(&o.mapping.NED, "ned", false, "the mapped columns are a quadrotor's, in north-east-down")
	flags.Float64Var(&o.from, "from", 0, "use the log from `SECONDS` after its first row")
	flags.Float64Var(&o.to, "to", 0, "use the log up to `SECONDS` after its first row")
	flags.Float64Var(&o.controllerRate, "controller-rate", 0, "the rate in `HZ` of the controller that flew, if it ran faster than it was logged")
}

// readAll reads the flights, and prints on standard error what was chosen, assumed or left out.
func (o *logOptions) readAll(cmd *cobra.Command, paths []string) ([]*flightlog.Log, error) {
	// The rows stay live, so the default of 100 would double the peak memory of a long log.
	const longLogRowCount = 200_000
	previousGCPercent := debug.SetGCPercent(20)
	progress := newProgress(cmd.ErrOrStderr(), "Reading")
	o.mapping.Progress = progress.update
	logs, err := flightlog.ReadAll(paths, o.mapping)
	progress.finish()
	if !slices.ContainsFunc(logs, func(log *flightlog.Log) bool { return len(log.Rows) > longLogRowCount }) {
		debug.SetGCPercent(previousGCPercent)
	}
	if err != nil {
		return nil, err
	}
	for _, log := range logs {
		if err := o.applyTo(log, cmd.Flags().Changed); err != nil {
			return nil, fmt.Errorf("%s: %w", log.Path, err)
		}
		label := "Note"
		if len(logs) > 1 {
			label = filepath.Base(log.Path)
		}
		for _, note := range log.Notes {
			cmd.PrintErrf("%s: %s\n", label, note)
		}
	}
	return logs, nil
}

// applyTo trims and upsamples a log, and completes its notes.
func (o *logOptions) applyTo(log *flightlog.Log, isGiven func(flag string) bool) error {
	if log.Torn {
		log.Notes = append(log.Notes, "The last record may have been cut short, and is left out.")
	}
	if log.Skipped > len(log.Rows)/100 {
		log.Notes = append(log.Notes, fmt.Sprintf("%d rows have no time or no command, and are left out.", log.Skipped))
	}
	from, to := math.Inf(-1), math.Inf(1)
	if isGiven("from") {
		from = o.from
	}
	if isGiven("to") {
		to = o.to
	}
	if err := log.Trim(from, to); err != nil {
		return err
	}
	if isGiven("controller-rate") {
		return log.Upsample(o.controllerRate)
	}
	if step := log.Step(); step*slowLogRate > 1 && log.Rows[0].Status == "" && !log.CommandSampled {
		log.Notes = append(log.Notes, fmt.Sprintf("The log is sampled at %.3g Hz. If the controller ran faster, give --controller-rate;"+
			" if the time is not in seconds, scale it with --time.", 1/step))
	}
	return nil
}
