package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"runtime"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"github.com/prodr/prodr/internal/experiment/comparison"
	"github.com/prodr/prodr/sim"
	"github.com/prodr/prodr/sim/gazebo"
	"github.com/prodr/prodr/sim/wind"
)

// comparisonOptions holds the flags of prodr gazebo bench.
type comparisonOptions struct {
	gust, recorded, params string
	seed                   uint64
	duration               float64
	embedded, json         bool
}

func newGazeboBenchCommand() *cobra.Command {
	var o comparisonOptions
	cmd := &cobra.Command{
		Use:   "bench",
		Short: "Compare ProDR in Gazebo with the best tuned baseline that is no rougher",
		Long: `Hover in a gust, in the gust with a slung load, and in recorded wind if a file is
given. For each, PID and a disturbance observer are tuned in the embedded vehicle, and their best
tunings with commands no rougher than ProDR's are flown in Gazebo. It takes a few minutes.`,
		Example: "  prodr gazebo bench --recorded field.csv:scale=2",
		Args:    cobra.NoArgs,
		RunE:    func(cmd *cobra.Command, _ []string) error { return o.run(cmd) },
	}
	flags := cmd.Flags()
	flags.StringVar(&o.gust, "gust", "gust", "the `WIND` of the first two scenarios, as for prodr fly")
	flags.StringVar(&o.recorded, "recorded", "", "the wind `FILE` of a third")
	flags.StringVar(&o.params, "params", "", "a quadrotor's parameter `FILE` (default: the built-in preset)")
	flags.Uint64Var(&o.seed, "seed", 1, "the seed `N` of the wind and the sensor noise")
	flags.Float64Var(&o.duration, "duration", defaultDuration, "`SECONDS` of each flight")
	flags.BoolVar(&o.embedded, "embedded", false, "fly everything in the embedded vehicle, for a quick preview")
	flags.BoolVar(&o.json, "json", false, "print the scores as JSON, in m and m/s³")
	return cmd
}

func (o *comparisonOptions) buildScenarios() ([]comparison.Scenario, error) {
	const minDuration = sim.TakeOff + 5
	if inRange := o.duration >= minDuration && o.duration <= maxDefaultDuration; !inRange {
		return nil, fmt.Errorf("--duration must be from %v to %d seconds, not %v", minDuration, maxDefaultDuration, o.duration)
	}
	scenarios := []comparison.Scenario{{Name: "gust"}, {Name: "gust, slung load", Load: true}}
	if o.recorded != "" {
		scenarios = append(scenarios, comparison.Scenario{Name: "recorded wind"})
	}
	for i, windSpec := range []string{o.gust, o.gust, o.recorded}[:len(scenarios)] {
		model, err := wind.Parse(windSpec)
		if err != nil {
			return nil, err
		}
		scenarios[i].Flight = sim.Flight{Wind: model, Noise: sim.DefaultNoise, Seed: o.seed, Duration: o.duration}
	}
	return scenarios, nil
}

func (o *comparisonOptions) run(cmd *cobra.Command) error {
	scenarios, err := o.buildScenarios()
	if err != nil {
		return err
	}
	cfg, err := sim.LoadConfig(o.params)
	if err != nil {
		return err
	}
	environment := comparison.FlyEmbedded
	if !o.embedded {
		environment = flyInGazebo
	}
	ctx, stop := notifyOnInterrupt(cmd)
	defer stop()
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0))
	results := make([]comparison.Result, len(scenarios))
	for i, scenario := range scenarios {
		group.Go(func() (err error) {
			results[i], err = comparison.Run(ctx, environment, cfg, scenario)
			return err
		})
		cmd.PrintErrf("Flying %d of %d: %s\n", i+1, len(scenarios), scenario.Name)
	}
	if err := group.Wait(); err != nil {
		return err
	}
	return o.printResults(cmd.OutOrStdout(), results)
}

func flyInGazebo(ctx context.Context, s comparison.Scenario, flightController sim.Controller) (sim.Score, error) {
	vehicle, err := gazebo.StartVehicle(ctx, gazebo.World{Load: s.Load})
	if err != nil {
		return sim.Score{}, err
	}
	score, err := s.Flight.Fly(ctx, vehicle, flightController)
	return score, errors.Join(err, vehicle.Close())
}

func (o *comparisonOptions) printResults(w io.Writer, results []comparison.Result) error {
	mean := comparison.GeometricMean(results)
	if o.json {
		return json.NewEncoder(w).Encode(map[string]any{"scenarios": results, "geometric_mean": mean})
	}
	var text []byte
	appendRow := func(name string, s sim.Score) {
		text = fmt.Appendf(text, "  %-38s %7.1f mm %7.2f m/s³", name, 1000*s.RMSError, s.Roughness)
		if s.Crashed {
			text = append(text, "  CRASHED"...)
		}
		text = append(text, '\n')
	}
	for _, result := range results {
		text = fmt.Appendf(text, "%s: ProDR has %.2f of the best baseline's error\n", result.Scenario, result.Ratio)
		appendRow(sim.Label(sim.ProDR), result.ProDR)
		for _, baseline := range result.Baselines {
			appendRow(baseline.String(), baseline.Score)
		}
	}
	_, err := w.Write(fmt.Appendf(text, "geometric mean: %.2f\n", mean))
	return err
}
