package supervisor

import (
	"math"
	"testing"

	"pgregory.net/rapid"

	"github.com/prodr/prodr/internal/linalg"
	"github.com/prodr/prodr/internal/testutil"
)

func TestPhaseLeadKeepsFollowedCommands(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var lead PhaseLead
		const maxRate = 2
		last := rapid.Float64Range(-1, 1).Draw(t, "first command")
		for _, usage := range rapid.SliceOfN(rapid.Float64Range(-0.99, 0.99), 1, 50).Draw(t, "usages") {
			command := last + usage*maxRate*stepInterval
			if got := lead.Apply(command, last, rapid.Float64Range(-9, 9).Draw(t, "demand"), maxRate, stepInterval); got != command {
				t.Fatalf("the command %g became %g", command, got)
			}
			last = command
		}
	})
}

// measureSlewOscillation returns the final amplitude of a double integrator behind a rate limit of 1, under a feedback whose
// time constant is about 1.
func measureSlewOscillation(position float64, hasLead bool) (amplitude float64) {
	var lead PhaseLead
	var velocity, output, command float64
	for time := 0.0; time < 60; time += stepInterval {
		demand := -2*position - 2*velocity
		if hasLead {
			command = lead.Apply(demand, command, demand, 1, stepInterval)
		} else {
			command = demand
		}
		output = linalg.Clamp(command, output-stepInterval, output+stepInterval)
		velocity += output * stepInterval
		if position += velocity * stepInterval; time > 40 {
			amplitude = max(amplitude, math.Abs(position))
		}
	}
	return amplitude
}

func TestPhaseLeadEndsLimitCycle(t *testing.T) {
	for _, position := range []float64{5, 20} {
		if amplitude := measureSlewOscillation(position, false); amplitude < position {
			t.Errorf("from %g the feedback alone ends at %g, expected it to diverge", position, amplitude)
		}
		testutil.AssertAtMost(t, "the amplitude with the lead", measureSlewOscillation(position, true), 1e-3)
	}
}
