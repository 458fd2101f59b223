package main

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/prodr/prodr/internal/chart"
	"github.com/prodr/prodr/internal/experiment/stress"
	"github.com/prodr/prodr/sim"
)

func init() { register(newStressCommand) }

// Limits on a stress run.
const (
	maxFlights = 100_000
	maxHours   = 10_000
)

// stressOptions holds the flags of prodr stress.
type stressOptions struct {
	stress.Campaign
	params, plot, airframe string
	hours                  int
	json                   bool
}

// stressReport is what prodr stress found.
type stressReport struct {
	Flights   []stress.Outcome  `json:"flights,omitempty"`
	Endurance *stress.Endurance `json:"endurance,omitempty"`
	Failures  int               `json:"failures"`
}

func newStressCommand() *cobra.Command {
	var o stressOptions
	cmd := &cobra.Command{
		Use:   "stress",
		Short: "Fly a thousand missions with random faults, and one flight of 24 hours",
		Long: `Test a quadrotor's parameters in simulation, and exit with status 1 if a flight fails.

First come missions from disarmed to disarmed, with random faults in the odometry, its clock and the
vehicle, and with walls and tethers. None may crash, stop its rotors in the air, take off without a
request, climb in failsafe or command beyond the limits. With output: rotor_speeds, the odd seeds fly
by acceleration. Then comes one long flight, over which memory must stay flat, the error must not
drift, and learning must not slow down.`,
		Example: `  prodr stress
  prodr stress --params drone.yaml --flights 200 --hours 0
  prodr stress --seed 417 --flights 1 --hours 0 --faults delay,mass --plot 417.png`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return o.run(cmd) },
	}
	flags := cmd.Flags()
	flags.StringVar(&o.params, "params", "", "a quadrotor's parameter `FILE` (default: the built-in preset)")
	flags.StringVar(&o.airframe, "airframe", "", "a built-in vehicle by `NAME`, in place of --params: "+strings.Join(sim.ListModelNames(), ", "))
	flags.IntVar(&o.Flights, "flights", 1000, "the number `N` of missions with faults")
	flags.IntVar(&o.hours, "hours", 24, "`HOURS` of the long flight")
	flags.Uint64Var(&o.Seed, "seed", 1, "the seed `N` of the first flight; the others count up from it")
	flags.StringSliceVar(&o.Kinds, "faults", stress.Kinds, "the kinds of fault, as a `LIST`")
	flags.StringVar(&o.plot, "plot", "", "with --flights 1, draw that flight to `FILE` (.png or .svg)")
	flags.BoolVar(&o.json, "json", false, "print every flight's result as JSON")
	cmd.MarkFlagsMutuallyExclusive("airframe", "params")
	registerCompletions(cmd, "airframe", sim.ListModelNames()...)
	registerCompletions(cmd, "faults", stress.Kinds...)
	return cmd
}

func (o *stressOptions) run(cmd *cobra.Command) (err error) {
	switch {
	case o.Flights < 0 || o.Flights > maxFlights || o.hours < 0 || o.hours > maxHours || o.Flights+o.hours == 0:
		return fmt.Errorf("--flights must be from 0 to %d and --hours from 0 to %d, and not both 0", maxFlights, maxHours)
	case o.plot != "" && o.Flights != 1:
		return errors.New("--plot draws one flight: add --flights 1, and its --seed")
	}
	if err := o.selectVehicle(); err != nil {
		return err
	}
	var report stressReport
	if o.Flights > 0 {
		if report.Flights, err = o.flyFaults(cmd); err != nil {
			return err
		}
	}
	if o.hours > 0 {
		cmd.PrintErrf("Flying for %d simulated hours...\n", o.hours)
		endurance, err := stress.FlyEndurance(cmd.Context(), o.Config, o.Model, o.Seed, o.hours)
		if err != nil {
			return err
		}
		report.Endurance = &endurance
	}
	text := report.appendEndurance(report.appendFlights(nil))
	if o.json {
		err = printJSON(cmd.OutOrStdout(), report)
	} else {
		_, err = cmd.OutOrStdout().Write(text)
	}
	if err == nil && report.Failures > 0 {
		err = fmt.Errorf("%d of the flights failed", report.Failures)
	}
	return err
}

// selectVehicle takes a built-in airframe, or the one that the parameters describe.
func (o *stressOptions) selectVehicle() (err error) {
	vehicle := embeddedOptions{airframe: o.airframe}
	o.Config, err = vehicle.selectModel(o.params)
	o.Model = vehicle.model
	return err
}

func (o *stressOptions) flyFaults(cmd *cobra.Command) ([]stress.Outcome, error) {
	result := sim.Result{Name: sim.ProDR}
	if o.plot != "" {
		if err := chart.Check(o.plot, o.params); err != nil {
			return nil, err
		}
		o.OnSample = func(s sim.Sample) error {
			result.Trace = append(result.Trace, s)
			return nil
		}
	}
	cmd.PrintErrf("Flying %d missions with faults...\n", o.Flights)
	outcomes, err := o.Run(cmd.Context())
	if err != nil || o.plot == "" {
		return outcomes, err
	}
	result.Score = outcomes[0].Score
	return outcomes, sim.Figure(fmt.Sprintf("Seed %d: %s", o.Seed, outcomes[0].Scenario), []sim.Result{result}).Save(o.plot)
}

// appendFlights describes the flights with faults, and counts those that failed.
func (r *stressReport) appendFlights(text []byte) []byte {
	if len(r.Flights) == 0 {
		return text
	}
	const maxListed = 20
	var rmsErrors []float64
	var failed []byte
	commands, violations, injected := 0, 0, map[string]int{}
	excludedCount, excusedCount, excludedFailures := 0, 0, map[string]int{}
	for _, f := range r.Flights {
		rmsErrors, commands, violations = append(rmsErrors, 1000*f.RMSError), commands+f.Commands, violations+f.Violations
		for kind, count := range f.Injected {
			injected[kind] += count
		}
		if f.ClimbExcused {
			excusedCount++
		}
		if f.Unsurvivable != "" {
			if excludedCount++; f.Failure != "" {
				excludedFailures[f.Unsurvivable]++
			}
		} else if f.Failure != "" {
			if r.Failures++; r.Failures <= maxListed {
				failed = fmt.Appendf(failed, "    seed %d %s: %s\n", f.Seed, f.Failure, f.Scenario)
			}
		}
	}
	slices.Sort(rmsErrors)
	text = fmt.Appendf(text, "%d missions with random faults\n  injected:", len(r.Flights))
	for _, kind := range stress.Kinds {
		if injected[kind] > 0 {
			text = fmt.Appendf(text, " %s %d", kind, injected[kind])
		}
	}
	text = fmt.Appendf(text, "\n  commands out of limits: %d of %d\n", violations, commands)
	text = fmt.Appendf(text, "  RMS error: median %.0f mm, 95th percentile %.0f mm, worst %.0f mm\n",
		rmsErrors[len(rmsErrors)/2], rmsErrors[len(rmsErrors)*95/100], rmsErrors[len(rmsErrors)-1])
	text = fmt.Appendf(text, "  not counted, for a fault that no controller is sure to survive: %d\n", excludedCount)
	for _, cause := range slices.Sorted(maps.Keys(excludedFailures)) {
		text = fmt.Appendf(text, "    %d of them failed after %s\n", excludedFailures[cause], cause)
	}
	text = fmt.Appendf(text, "  failsafe thrust above the weight, before a dropped payload could be measured: %d\n", excusedCount)
	return fmt.Appendf(text, "  flights that failed: %d\n%s", r.Failures, failed)
}

// appendEndurance describes the long flight, and counts it if it failed.
func (r *stressReport) appendEndurance(text []byte) []byte {
	e := r.Endurance
	if e == nil {
		return text
	}
	last := len(e.Probes) - 1
	text = fmt.Appendf(text, "One flight of %d hours, with the same test every hour (RMS error)\n", last)
	text = fmt.Appendf(text, "  %4s %10s %18s %12s %12s\n", "hour", "calm", "gust, first 10 s", "gust, later", "memory")
	for i, p := range e.Probes {
		if i <= 1 || i == last || i%max(last/4, 1) == 0 {
			text = fmt.Appendf(text, "  %4d %7.2f mm %15.2f mm %9.2f mm %8d KiB\n", p.Hour, 1000*p.Calm, 1000*p.Learning, 1000*p.Learned, p.Heap>>10)
		}
	}
	text = fmt.Appendf(text, "  commands out of limits: %d of %d\n", e.Violations, e.Commands)
	if e.Failure() == "" {
		return append(text, "  passed\n"...)
	}
	r.Failures++
	return fmt.Appendf(text, "  failed: %s\n", e.Failure())
}
