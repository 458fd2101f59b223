package main

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/spf13/cobra"

	"github.com/prodr/prodr/internal/experiment/airframes"
	"github.com/prodr/prodr/internal/experiment/campaign"
	"github.com/prodr/prodr/internal/experiment/paper"
	"github.com/prodr/prodr/sim"
	"github.com/prodr/prodr/sim/bench"
	"github.com/prodr/prodr/sim/wind"
)

func init() { register(newBenchCommand) }

// paperGroup is the part of prodr bench that measures the paper's claims.
const paperGroup = "paper"

// multirotorGroup is the part that flies several airframes against INDI and L1.
const multirotorGroup = "multirotor"

// campaignGroup is the part that compares with plain LQR on imperfect plants.
const campaignGroup = "campaign"

var benchGroups = append(slices.Clone(bench.Groups), campaignGroup, multirotorGroup, paperGroup)

// benchOptions holds the flags of prodr bench.
type benchOptions struct {
	bench.Options
	wind, plots string
	airframes   []string
	models      []*sim.Model // those of airframes
	json, tune  bool
}

// benchReport is what prodr bench found.
type benchReport struct {
	bench.Report
	Multirotor airframes.Report `json:"multirotor,omitempty"`
	Campaign   *campaign.Report `json:"campaign,omitempty"`
	Paper      *paper.Result    `json:"paper,omitempty"`
}

func newBenchCommand() *cobra.Command {
	var o benchOptions
	cmd := &cobra.Command{
		Use:   "bench",
		Short: "Compare ProDR, untuned, with baselines that are tuned for each scenario",
		Long: `Compare ProDR, with default settings, against LQR, LQR with integral action, a disturbance
observer and GPC, each swept and taken at its best for every scenario. Then compare it with
plain LQR on plants whose actuators and sensors are imperfect, fly several airframes against
INDI and L1, each tuned for the airframe, and measure the paper's claims on the paper learner.

The seed draws the scenarios' frequencies and noise. The same seed gives the same figures.`,
		Example: `  prodr bench
  prodr bench --seed 7 --wind site.csv --plots results
  prodr bench --groups multirotor --airframes micro,heavy
  prodr bench --groups structured,flawed --plots '' --json`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return o.run(cmd) },
	}
	flags := cmd.Flags()
	flags.Uint64Var(&o.Seed, "seed", 1, "the seed `N` of the scenarios")
	flags.Float64Var(&o.Noise, "noise", bench.DefaultNoise, "the `SIZE` of the coloured noise under each disturbance, in m/s²")
	flags.StringVar(&o.wind, "wind", "", "add scenarios in the recorded wind of this `FILE`")
	flags.StringSliceVar(&o.Groups, "groups", benchGroups, "the groups to run, as a `LIST`")
	flags.StringVar(&o.plots, "plots", "prodr-bench", "draw the plots into this `DIRECTORY`; '' draws none")
	flags.BoolVar(&o.json, "json", false, "print every figure as JSON")
	flags.StringSliceVar(&o.airframes, "airframes", sim.ListModelNames(), "the multirotor group's airframes, as a `LIST`")
	flags.BoolVar(&o.tune, "tune", false, "search for the gains of INDI and L1 again, which takes minutes for each airframe")
	registerCompletions(cmd, "airframes", sim.ListModelNames()...)
	registerCompletions(cmd, "groups", benchGroups...)
	return cmd
}

func (o *benchOptions) check() (err error) {
	for _, group := range o.Groups {
		if !slices.Contains(benchGroups, group) {
			return fmt.Errorf("--groups: got %q, expected some of %s", group, strings.Join(benchGroups, ", "))
		}
	}
	for _, name := range o.airframes {
		model, err := sim.FindModel(name)
		if err != nil {
			return fmt.Errorf("--airframes: %w", err)
		}
		o.models = append(o.models, model)
	}
	if !(o.Noise >= 0.001 && o.Noise <= 2) {
		return fmt.Errorf("--noise: got %g, expected 0.001 to 2", o.Noise)
	}
	if o.wind != "" {
		if o.Recorded, err = wind.Parse(o.wind); err != nil {
			return err
		}
	}
	if o.plots != "" {
		return os.MkdirAll(o.plots, 0o777)
	}
	return nil
}

func (o *benchOptions) run(cmd *cobra.Command) (err error) {
	if err := o.check(); err != nil {
		return err
	}
	var lock sync.Mutex
	done := 0
	o.Progress = func(total int) {
		lock.Lock()
		defer lock.Unlock()
		if done++; done%5 == 0 || done == total {
			cmd.PrintErrf("Flown %d of %d scenarios\n", done, total)
		}
	}
	var report benchReport
	if report.Report, err = bench.Run(cmd.Context(), o.Options); err != nil {
		return err
	}
	text := ""
	if len(report.Rows) > 0 {
		text = report.String()
		if o.plots != "" {
			if err := report.Figure().Save(filepath.Join(o.plots, "rivals.png")); err != nil {
				return err
			}
		}
	}
	if slices.Contains(o.Groups, campaignGroup) {
		cmd.PrintErrln("Running the campaign of imperfect plants...")
		if report.Campaign, err = campaign.Execute(cmd.Context(), o.Seed, nil); err != nil {
			return err
		}
		text = strings.TrimPrefix(text+"\n"+report.Campaign.String(), "\n")
	}
	if slices.Contains(o.Groups, multirotorGroup) && len(o.models) > 0 {
		cmd.PrintErrln("Flying the airframes...")
		options := airframes.Options{Seed: o.Seed, Models: o.models, Tune: o.tune}
		if report.Multirotor, err = airframes.Run(cmd.Context(), options); err != nil {
			return err
		}
		text = strings.TrimPrefix(text+"\n"+report.Multirotor.String(), "\n")
	}
	if slices.Contains(o.Groups, paperGroup) {
		cmd.PrintErrln("Reproducing the paper...")
		if report.Paper, err = paper.Reproduce(o.Seed, o.plots); err != nil {
			return err
		}
		text = report.Paper.String() + "\n" + text
	}
	if o.plots != "" {
		cmd.PrintErrf("The plots are in %s\n", o.plots)
	}
	if o.json {
		return printJSON(cmd.OutOrStdout(), report)
	}
	_, err = io.WriteString(cmd.OutOrStdout(), text)
	return err
}
