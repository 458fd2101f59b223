//go:build cgo

package stacktest

import (
	"math"
	"testing"

	"github.com/prodr/prodr/internal/nettest"
	"github.com/prodr/prodr/internal/testutil"
	"github.com/prodr/prodr/msgs"
	"github.com/prodr/prodr/node"
	"github.com/prodr/prodr/node/internal/fakeautopilot"
	"github.com/prodr/prodr/node/ros"
)

type cartPoleFixture struct {
	*fixture
	*fakeautopilot.CartPole
	reference *ros.Publisher[msgs.Float64MultiArray]
	stop      func()
}

func newCartPoleFixture(t *testing.T, args ...string) cartPoleFixture {
	t.Helper()
	b := newFixture(t)
	r := cartPoleFixture{fixture: b, reference: ros.NewPublisher[msgs.Float64MultiArray](b.robot, "reference", ros.Reliable)}
	r.stop = b.runNode(node.Name, "cartpole", append(args, "-r", "state:=joint_states", "-r", "command:=effort_controller/commands")...)
	var err error
	r.CartPole, err = fakeautopilot.NewCartPole(b.robot)
	requireNoError(t, err)
	r.Clamped = true
	nettest.WaitUntil(t, "the first command", func() bool { r.Run(0.01, 0); return r.Commands > 0 && r.reference.Subscribers() > 0 })
	r.Clamped, r.Angle = false, 0.1
	return r
}

func TestCartPoleDisturbanceRejection(t *testing.T) {
	testutil.SkipIfShort(t, "runs 68 simulated seconds over DDS")
	t.Parallel()
	trackingError := map[string]float64{}
	var r cartPoleFixture
	for _, learner := range []string{"none", "fast"} {
		r = newCartPoleFixture(t, "-p", "learner:="+learner)
		r.Push = func(t float64) float64 { return 1 + 2*math.Sin(2*math.Pi*0.5*t) }
		r.Run(20, 0)
		trackingError[learner] = r.Run(10, 0)
	}
	r.assertAtMost("angle, rad", math.Abs(r.Angle), 0.05)
	t.Logf("cart error: %.1f mm RMS, and %.1f mm under LQR", 1e3*trackingError["fast"], 1e3*trackingError["none"])
	r.assertAtMost("their ratio", trackingError["fast"]/trackingError["none"], 0.5)

	r.reference.Publish(&msgs.Float64MultiArray{Data: []float64{0.3, 0, 0, 0}})
	r.reference.Flush(nettest.Timeout)
	r.Run(6, 0.3)
	r.assertAtMost("error at the reference, m", r.Run(2, 0.3), 0.1)
	if r.Refused != 0 {
		t.Errorf("%d commands were refused", r.Refused)
	}
}

func TestCartPoleFailsafeCommand(t *testing.T) {
	for name, cause := range map[string]func(cartPoleFixture){
		"states lost": func(r cartPoleFixture) { r.DropStates = true; r.Run(0.3, 0) },
		"shut down":   func(r cartPoleFixture) { r.stop(); r.DropStates = true },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newCartPoleFixture(t)
			r.Push = func(float64) float64 { return 3 }
			r.Run(8, 0)
			r.assertAtMost("distance of the force from −3 N", math.Abs(r.Effort+3), 0.3)
			cause(r)
			nettest.WaitUntil(t, "zero force", func() bool { r.Run(0.01, 0); return r.Effort == 0 })
		})
	}
}
