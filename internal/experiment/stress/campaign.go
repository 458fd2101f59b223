// Package stress tests that the controller does not drop a quadrotor: by many short missions with
// random faults, and by one very long flight.
package stress

import (
	"cmp"
	"context"
	"fmt"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/prodr/prodr/controller"
	"github.com/prodr/prodr/sim"
)

// A Campaign is a series of missions with random faults. The seed alone determines a mission.
type Campaign struct {
	Config  controller.Config
	Model   *sim.Model // nil means sim.DefaultModel
	Seed    uint64     // of the first mission; the others count up from it
	Flights int
	Kinds   []string // of fault, from the package's Kinds

	// OnSample, if set, is called with the samples of all missions, from several goroutines.
	OnSample func(sim.Sample) error
}

// An Outcome is the result of one mission. Its errors are those of the estimated position, between
// the take-off and the landing.
type Outcome struct {
	Seed     uint64 `json:"seed"`
	Scenario string `json:"scenario"`
	sim.Score
	Commands   int            `json:"commands"`
	Violations int            `json:"commands_out_of_limits"`
	Injected   map[string]int `json:"injected"` // events, by kind of fault

	Failure      string `json:"failure,omitempty"`      // empty if the mission succeeded
	Unsurvivable string `json:"unsurvivable,omitempty"` // a fault of the mission that no controller could be sure to survive
	// ClimbExcused says that the failsafe's thrust exceeded a weight that no controller could have measured yet.
	ClimbExcused bool `json:"climb_excused,omitempty"`
}

// Run flies the campaign on every core, and returns the outcomes in order of seed.
func (c Campaign) Run(ctx context.Context) ([]Outcome, error) {
	var enabled [kindCount]bool
	for _, name := range c.Kinds {
		kind := slices.Index(Kinds, name)
		if kind < 0 {
			return nil, fmt.Errorf("there is no fault %q; choose among %s", name, strings.Join(Kinds, ", "))
		}
		enabled[kind] = true
	}
	outcomes := make([]Outcome, c.Flights)
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i := 0; i < c.Flights && ctx.Err() == nil; i++ {
		group.Go(func() (err error) {
			outcomes[i], err = c.flyMission(ctx, c.Seed+uint64(i), enabled)
			return err
		})
	}
	cancelled := ctx.Err()
	if err := group.Wait(); err != nil {
		return nil, err
	}
	return outcomes, cancelled
}

func (c Campaign) flyMission(ctx context.Context, seed uint64, enabled [kindCount]bool) (Outcome, error) {
	faults := newFaultSource(seed, enabled)
	m, err := newMission(c.Config, cmp.Or(c.Model, sim.DefaultModel), drawScenario(&c.Config, seed, faults), faults)
	if err == nil {
		err = m.fly(ctx, seed, c.OnSample)
	}
	if err != nil {
		return Outcome{}, err
	}
	result := &m.monitor
	outcome := Outcome{
		Seed: seed, Scenario: m.scenario.String(), Score: sim.Score{Score: result.scorer.Score(), Crashed: result.crashed},
		Commands: result.commands.count, Violations: result.commands.violationCount, Injected: map[string]int{},
		Failure: result.failure, Unsurvivable: result.unsurvivable, ClimbExcused: result.climbExcused,
	}
	if outcome.Violations > 0 {
		outcome.Failure = fmt.Sprintf("gave %d commands out of limits", outcome.Violations)
	}
	for kind, count := range faults.counts {
		if kind < mass || kind > delay {
			outcome.Injected[Kinds[kind]] = count
		}
	}
	return outcome, nil
}
