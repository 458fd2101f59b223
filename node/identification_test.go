//go:build cgo

package node

import (
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/prodr/prodr/controller"
	"github.com/prodr/prodr/msgs"
	"github.com/prodr/prodr/node/ros"
)

// The plant applies each command 8 steps late, which the parameters do not say.
func TestSaveParametersWithIdentifiedDelay(t *testing.T) {
	t.Parallel()
	c := newCart(t, "-p record:="+t.TempDir()+"/flight.csv")
	save := ros.NewClient[msgs.TriggerRequest, msgs.TriggerResponse](c.user, "prodr/save_parameters")
	c.start()
	if result := c.setParameter("cost.state", []float64{9, 1}); !result.Successful {
		t.Fatal(result.Reason)
	}
	random, delayLine, wind := rand.New(rand.NewPCG(1, 2)), make([]float64, 8), 0.0
	for range 1000 {
		c.state.Publish(newArray(c.x[:]...))
		delayLine, wind = append(delayLine, c.commands.receiveNext(t).Data[0]), 0.98*wind+0.1*random.NormFloat64()
		c.applyAcceleration(delayLine[0] + wind)
		delayLine = delayLine[1:]
	}
	status := c.waitForStatus("an identification", func(d *diagnosticStatus) bool { return d.getNumber("identifications") > 0 })
	for _, key := range []string{"identified_saturation", "identified_slew_limit"} {
		if got := status.values[key]; !strings.Contains(got, "Inf") {
			t.Errorf("%s is %q for a linear actuator, expected +Inf", key, got)
		}
	}

	first, second := callService(t, save, msgs.TriggerRequest{}), callService(t, save, msgs.TriggerRequest{})
	if !first.Success || first.Message == second.Message {
		t.Fatalf("got %+v, then %+v", first, second)
	}
	cfg, err := controller.Load(first.Message)
	requireNoError(t, err)
	if response := cfg.Model.Lag[0] + cfg.Model.Delay[0]; math.Abs(response-0.16) > 0.05 || cfg.Cost.State[0] != 9 {
		t.Errorf("saved a lag plus delay of %.3f s, and cost.state %v", response, cfg.Cost.State)
	}
}

func TestArrayStateWithOutputMatrix(t *testing.T) {
	t.Parallel()
	c := newCart(t, "-p model.c:=[1.0,0.0]")
	states := newMessageQueue[msgs.MultiDOFStateStamped](t, c.user, "prodr/controller_state")
	c.start()
	c.x[0] = 1
	for range 300 {
		c.state.Publish(newArray(c.x[0]))
		c.applyAcceleration(c.commands.receiveNext(t).Data[0])
	}
	if dofs := states.receiveNext(t).DOFStates; math.Abs(c.x[0]) > 0.02 || len(dofs) != 3 {
		t.Errorf("the position is %.3f, and controller_state has %+v", c.x[0], dofs)
	}
}
