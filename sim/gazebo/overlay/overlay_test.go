package overlay

import (
	"context"
	"crypto/rand"
	"math"
	"testing"

	"gonum.org/v1/gonum/spatial/r3"

	"github.com/prodr/prodr/internal/nettest"
	"github.com/prodr/prodr/sim/gazebo/internal/proto"
	"github.com/prodr/prodr/sim/gazebo/transport"
)

func TestMain(m *testing.M) { nettest.Main(m) }

// newOverlay returns 30 s of a flight at goal with a constant error of 25 mm.
func newOverlay(goal r3.Vec) *Overlay {
	o := New([]string{"ProDR"})
	for i := range 1500 {
		o.AddSample(Sample{Time: float64(i) / 50, Wind: r3.Vec{X: 5}, Vehicles: []VehicleSample{{r3.Add(goal, r3.Vec{X: 0.025}), goal}}})
	}
	return o
}

func TestPauseService(t *testing.T) {
	o, network := newOverlay(r3.Vec{}), transport.Network{Partition: rand.Text(), IP: transport.Loopback}
	go o.Run(t.Context(), network)
	gui, err := transport.Open(network)
	if err != nil {
		t.Fatal(err)
	}
	defer gui.Close()
	ctx, cancel := context.WithTimeout(t.Context(), nettest.Timeout)
	defer cancel()
	for _, pause := range []bool{true, false, true} {
		if _, err := gui.Call(ctx, PauseService, proto.Builder{}.Bool(2, pause)); err != nil || o.IsPaused() != pause {
			t.Fatalf("after pause=%v: IsPaused is %v, error %v", pause, o.IsPaused(), err)
		}
	}
	gui.Close()
	nettest.WaitUntil(t, "the flight to resume without a GUI", func() bool { return !o.IsPaused() })
}

func TestMarkersFollowDistantGoal(t *testing.T) {
	goal := r3.Vec{X: 7, Y: -3, Z: 2}
	markers := new(scene).buildMarkers(newOverlay(goal).copyHistory())
	if cameraTarget, setpoint := markers[0].position, markers[2].position; r3.Norm(r3.Sub(cameraTarget, goal)) > 0.3 || setpoint != goal {
		t.Errorf("the camera's target is %v and the setpoint %v, expected %v", cameraTarget, setpoint, goal)
	}
}

func TestPanelPlotsErrorToScale(t *testing.T) {
	history := newOverlay(r3.Vec{}).copyHistory()
	p, err := newPanel([]string{"ProDR"})
	if err != nil || history[len(history)-1].Time-history[0].Time > historyDuration {
		t.Fatalf("%d samples, error %v", len(history), err)
	}
	img := p.draw(history, false)
	// 25 mm lies halfway up an axis of 50 mm.
	const x = panelWidth / 2
	top, line := panelHeight-margin-1, 0
	for ; img.RGBAAt(x, top) != backgroundColor; top-- {
		if img.RGBAAt(x, top) == VehicleColor(0) {
			line = top
		}
	}
	if height := float64(panelHeight-margin-line) / float64(panelHeight-margin-top); math.Abs(height-0.5) > 0.03 {
		t.Errorf("the line is at %.2f of the axis", height)
	}
}
