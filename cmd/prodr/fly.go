package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"runtime"
	"slices"
	"syscall"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"github.com/prodr/prodr/controller"
	"github.com/prodr/prodr/flightlog"
	"github.com/prodr/prodr/internal/chart"
	"github.com/prodr/prodr/sim"
	"github.com/prodr/prodr/sim/wind"
)

func init() { register(newFlyCommand) }

// Durations of a flight, in seconds.
const (
	defaultDuration    = 60
	maxDefaultDuration = 600 // for a long wind file
	maxDuration        = 86400
)

func newFlyCommand() *cobra.Command {
	var embedded embeddedOptions
	cmd := newFlightCommand(&flyOptions{embedded: &embedded}, embedded.newVehicle)
	embedded.addFlags(cmd)
	cmd.Short = "Fly a simulated multirotor through wind, with ProDR and with the baselines"
	cmd.Long = `Fly a simulated multirotor from take-off, once with each controller, through the same wind and
sensor noise. Print the RMS position error and the roughness of the commands after take-off.
The vehicle is the one that --params describes, or a built-in --airframe.

` + wind.Usage
	cmd.Example = `  prodr fly --plot flight.png
  prodr fly --wind gust:frequency=0.6 --load
  prodr fly --airframe hexacopter --trajectory eight --rotor-loss 0.3
  prodr fly --params robot.yaml --wind field.csv --json
  prodr fly --pilots pid --record pid.csv`
	return cmd
}

// A vehicleFactory gives a new vehicle for each flight. One that is an io.Closer is closed after its flight.
type vehicleFactory func(ctx context.Context, load bool, seed uint64) (sim.Vehicle, error)

// flyOptions holds the flags of a flight.
type flyOptions struct {
	wind, trajectory, params, learner string
	plot, record                      string
	controllers                       []string
	seed                              uint64
	duration                          float64
	load, json                        bool
	embedded                          *embeddedOptions // nil if the vehicle is not the embedded one
}

// newFlightCommand returns a "fly" command. The caller adds its help.
func newFlightCommand(o *flyOptions, newVehicle vehicleFactory) *cobra.Command {
	cmd := &cobra.Command{Use: "fly", Args: cobra.NoArgs}
	cmd.RunE = func(cmd *cobra.Command, _ []string) error { return o.run(cmd, newVehicle) }
	flags := cmd.Flags()
	flags.StringVar(&o.wind, "wind", "regimes", "a `WIND`: calm, steady, gust, turbulence, regimes or a CSV file")
	flags.StringVar(&o.trajectory, "trajectory", "hover", "the `PATH` after take-off: hover, eight, or steps (for prodr identify)")
	flags.StringVar(&o.params, "params", "", "a quadrotor's parameter `FILE` (default: the built-in preset)")
	flags.StringVar(&o.learner, "learner", "", "ProDR's `LEARNER`: fast, paper or none (default: as in the parameters)")
	names := sim.ControllerNames
	if o.embedded != nil {
		names = slices.Concat(names, sim.CascadeNames)
	}
	flags.StringSliceVar(&o.controllers, "pilots", names, "the controllers to fly, as a `LIST`")
	flags.Uint64Var(&o.seed, "seed", 1, "the seed `N` of the wind and the sensor noise")
	flags.Float64Var(&o.duration, "duration", 0, "`SECONDS` to fly (default 60, or a wind file's length up to 600)")
	flags.BoolVar(&o.load, "load", false, "hang 15% of its mass under the vehicle, unknown to the controllers")
	flags.BoolVar(&o.json, "json", false, "print the scores as JSON, in m and m/s³")
	flags.StringVar(&o.plot, "plot", "", "draw the flights to `FILE` (.png or .svg)")
	flags.StringVar(&o.record, "record", "", "write the first controller's flight log to `FILE`")
	registerCompletions(cmd, "trajectory", "hover", "eight", "steps")
	registerCompletions(cmd, "learner", "fast", "paper", "none")
	registerCompletions(cmd, "pilots", names...)
	return cmd
}

// registerCompletions gives the shell a flag's choices.
func registerCompletions(cmd *cobra.Command, flag string, choices ...string) {
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(choices, cobra.ShellCompDirectiveNoFileComp)))
}

func (o *flyOptions) run(cmd *cobra.Command, newVehicle vehicleFactory) (err error) {
	flight, err := o.buildFlight(cmd.Flags().Changed("duration"))
	if err != nil {
		return err
	}
	controllers, err := o.newControllers(cmd)
	if err != nil {
		return err
	}
	var log *flightlog.Writer
	if o.record != "" {
		if log, err = flightlog.Create(o.record, flightlog.Quadrotor); err != nil {
			return err
		}
		defer func() { err = errors.Join(err, log.Close()) }()
		cmd.PrintErrf("Recording the flight of %s in %s\n", sim.Label(o.controllers[0]), log.Path())
	}
	results, err := o.flyAll(cmd.Context(), flight, controllers, newVehicle, log)
	if err != nil {
		return err
	}
	if err := o.printResults(cmd.OutOrStdout(), flight, results); err != nil || o.plot == "" {
		return err
	}
	return sim.Figure(o.formatTitle(), results).Save(o.plot)
}

// buildFlight checks the flags and turns them into a task.
func (o *flyOptions) buildFlight(hasDuration bool) (f sim.Flight, err error) {
	f = sim.Flight{Noise: sim.DefaultNoise, Seed: o.seed, Duration: defaultDuration}
	if o.embedded != nil {
		if f.Noise, err = o.embedded.getNoise(); err != nil {
			return f, err
		}
	}
	if f.Path, err = sim.ParsePath(o.trajectory); err != nil {
		return f, err
	}
	if f.Wind, err = wind.Parse(o.wind); err != nil {
		return f, err
	}
	inputs := []string{o.params}
	if recording, ok := f.Wind.(*wind.Recording); ok {
		f.Duration = min(max(recording.Duration()-recording.Skip, defaultDuration), maxDefaultDuration)
		inputs = append(inputs, recording.Path)
	}
	if hasDuration {
		f.Duration = o.duration
	}
	if inRange := f.Duration >= 1 && f.Duration <= maxDuration; !inRange {
		return f, fmt.Errorf("--duration must be from 1 to %d seconds, not %v", maxDuration, f.Duration)
	}
	f.Settle = min(sim.TakeOff, f.Duration/2)
	if o.plot == "" {
		return f, nil
	}
	if filepath.Clean(o.plot) == filepath.Clean(o.record) {
		return f, errors.New("--plot and --record name the same file")
	}
	return f, chart.Check(o.plot, inputs...)
}

// loadForFlight reads a quadrotor's parameters, and says so if they are for another vehicle.
func loadForFlight(cmd *cobra.Command, path string) (controller.Config, error) {
	cfg, err := sim.LoadConfig(path)
	if err == nil && cfg.Model.Mass != sim.Mass && !cmd.Flags().Changed("model") {
		cmd.PrintErrf("Note: model.mass is %v kg, but the simulated vehicle weighs %v kg.\n", cfg.Model.Mass, sim.Mass)
	}
	return cfg, err
}

// loadConfig returns the controllers' parameters, and chooses the embedded vehicle.
func (o *flyOptions) loadConfig(cmd *cobra.Command) (controller.Config, error) {
	if o.embedded == nil {
		return loadForFlight(cmd, o.params)
	}
	cfg, err := o.embedded.selectModel(o.params)
	if err == nil && !cmd.Flags().Changed("pilots") {
		o.controllers = slices.DeleteFunc(slices.Clone(o.controllers), o.embedded.isOptIn)
	}
	return cfg, err
}

func (o *flyOptions) newControllers(cmd *cobra.Command) ([]sim.Controller, error) {
	cfg, err := o.loadConfig(cmd)
	if err != nil {
		return nil, err
	}
	if o.learner != "" {
		cfg.Learner = o.learner
	}
	if len(o.controllers) == 0 {
		return nil, errors.New("--pilots is empty")
	}
	controllers := make([]sim.Controller, len(o.controllers))
	for i, name := range o.controllers {
		if slices.Index(o.controllers, name) != i {
			return nil, fmt.Errorf("--pilots has %s twice", name)
		}
		if o.embedded != nil && slices.Contains(sim.CascadeNames, name) {
			controllers[i], err = o.embedded.newCascade(cmd, name, cfg)
		} else {
			controllers[i], err = sim.NewController(name, cfg)
		}
		if err != nil {
			return nil, err
		}
	}
	return controllers, nil
}

// flyAll flies the controllers side by side. The first one's flight goes to the log, if there is one.
func (o *flyOptions) flyAll(ctx context.Context, flight sim.Flight, controllers []sim.Controller, newVehicle vehicleFactory, log *flightlog.Writer) ([]sim.Result, error) {
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
	defer stop()
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0))
	results := make([]sim.Result, len(controllers))
	for i, flightController := range controllers {
		result, flight := &results[i], flight
		result.Name = o.controllers[i]
		flight.OnSample = func(s sim.Sample) error {
			const plotted = 20_000 // samples, at most
			if o.plot != "" && s.Time >= float64(len(result.Trace))*flight.Duration/plotted {
				result.Trace = append(result.Trace, s)
			}
			if i > 0 || log == nil {
				return nil
			}
			return log.Write(s.LogRow())
		}
		group.Go(func() (err error) {
			if err := ctx.Err(); err != nil {
				return err
			}
			vehicle, err := newVehicle(ctx, o.load, o.seed)
			if err != nil {
				return err
			}
			if closer, ok := vehicle.(io.Closer); ok {
				defer func() { err = errors.Join(err, closer.Close()) }()
			}
			result.Score, err = flight.Fly(ctx, vehicle, flightController)
			return err
		})
	}
	err := group.Wait()
	if errors.Is(err, context.Canceled) {
		err = errors.New("interrupted")
	}
	return results, err
}
