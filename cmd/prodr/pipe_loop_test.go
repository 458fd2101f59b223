package main

import (
	"fmt"
	"io"
	"math"
	"strings"
	"testing"

	"github.com/prodr/prodr/internal/testutil"
)

const scalarPaperParams = `/**:
  ros__parameters:
    rate: 10.0
    learner: paper
    model: {a: [0.5], b: [1.0]}
    cost: {state: [1.0], input: [1.0]}
    limits: {min: [-1000.0], max: [1000.0]}
    safe_set: {memory: 1, radius: 2.0, decay: 0.5}
`

// Theorem 1 bounds the regret by n^⅓ for a fixed total variation, which is five switches here.
func TestPipePaperRegretRate(t *testing.T) {
	for name, switchCount := range map[string]int{"constant": 0, "switching": 5} {
		measureRegret := func(stepCount int) (regret float64) {
			exchange, header, x := startPipe(t, scalarPaperParams, io.Discard), "x0\n", 0.0
			for step := range stepCount {
				reply := exchange(fmt.Sprint(header, x))
				if !strings.HasSuffix(reply, ",learning") {
					t.Fatalf("%s: step %d gave %q", name, step, reply)
				}
				u, w := parsePipeCommand(t, reply), 0.8*float64(1-step*(switchCount+1)/stepCount%2*2)
				regret += x*x + u*u - 0.8*w*w // The best steady state costs 0.8 w².
				x, header = 0.5*x+u+w, ""
			}
			return regret
		}
		short, long := measureRegret(1000), measureRegret(16_000)
		if short <= 0 {
			t.Fatalf("%s: the regret is %g", name, short)
		}
		testutil.AssertAtMost(t, name+": the regret's exponent", math.Log(long/short)/math.Log(16), 0.4)
	}
}

func TestPipeReadsOutputs(t *testing.T) {
	params := strings.Replace(cartParams, "0.02]}", "0.02], c: [1.0, 0.0]}", 1)
	exchange, header, x := startPipe(t, params, io.Discard), "y0\n", []float64{0.5, 0}
	for range 1000 {
		a := parsePipeCommand(t, exchange(fmt.Sprint(header, x[0]))) + 1
		x, header = []float64{x[0] + 0.02*x[1] + 0.0002*a, x[1] + 0.02*a}, ""
	}
	testutil.AssertNear(t, "the position", x[0], 0, 0.005)
	assertFailure(t, "y0", "x0,x1\n0,0\n", "pipe", "--params", writeTempFile(t, "outputs.yaml", params))
}
