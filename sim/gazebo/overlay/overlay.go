// Package overlay draws a flight's wind, setpoints and tracking errors in Gazebo's GUI, makes
// its camera follow the vehicles, and serves its pause button.
//
// It uses only the GUI's stock plugins, over a connection of its own: a slow, absent or
// restarted GUI has no effect on the simulation.
package overlay

import (
	"context"
	"image/color"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
	"gonum.org/v1/gonum/spatial/r3"

	"github.com/prodr/prodr/sim/gazebo/internal/proto"
	"github.com/prodr/prodr/sim/gazebo/transport"
)

// The names that the world's <gui> element must configure.
var (
	PanelTopic      = transport.Topic{Name: "/prodr/panel", Type: "gz.msgs.Image"}
	StatisticsTopic = transport.Topic{Name: "/prodr/stats", Type: "gz.msgs.WorldStatistics"}
	PauseService    = transport.Service{Name: "/prodr/control", Request: "gz.msgs.WorldControl", Reply: "gz.msgs.Boolean"}
)

const (
	historyDuration = 10.0 // s of simulation time
	markerPeriod    = 40 * time.Millisecond
	panelPeriod     = 200 * time.Millisecond
	reconnectDelay  = time.Second
)

// Sample is the state of a flight at one time, in Gazebo's world frame.
type Sample struct {
	Time     float64 // s
	Wind     r3.Vec  // m/s
	Vehicles []VehicleSample
}

// VehicleSample is one vehicle's part of a Sample, in metres.
type VehicleSample struct{ Position, Setpoint r3.Vec }

func (v VehicleSample) computeTrackingError() float64 { return r3.Norm(r3.Sub(v.Position, v.Setpoint)) }

var palette = []color.RGBA{{242, 107, 20, 255}, {60, 140, 240, 255}, {200, 90, 220, 255}, {240, 210, 50, 255}, {50, 200, 190, 255}}

// VehicleColor returns the colour of a vehicle's body, markers and plot.
func VehicleColor(vehicleIndex int) color.RGBA { return palette[vehicleIndex%len(palette)] }

// Overlay holds the recent samples of a flight. Its methods are safe for concurrent use.
type Overlay struct {
	labels []string // by vehicle
	paused atomic.Bool

	mu      sync.Mutex
	history []Sample // oldest first
}

// New returns an Overlay for vehicles with these labels.
func New(labels []string) *Overlay { return &Overlay{labels: labels} }

// AddSample appends a sample, and keeps its slice.
func (o *Overlay) AddSample(s Sample) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.history = append(slices.DeleteFunc(o.history, func(old Sample) bool { return old.Time >= s.Time || old.Time < s.Time-historyDuration }), s)
}

func (o *Overlay) copyHistory() []Sample {
	o.mu.Lock()
	defer o.mu.Unlock()
	return slices.Clone(o.history)
}

// IsPaused reports whether the user has paused the flight in the GUI.
func (o *Overlay) IsPaused() bool { return o.paused.Load() }

// Run updates any GUI on the network until ctx ends. It draws nothing while there is none.
func (o *Overlay) Run(ctx context.Context, network transport.Network) {
	for {
		_ = o.runSession(ctx, network) // the error is typically that the window was closed
		o.paused.Store(false)
		select {
		case <-ctx.Done():
			return
		case <-time.After(reconnectDelay):
		}
	}
}

func (o *Overlay) runSession(ctx context.Context, network transport.Network) error {
	client, err := transport.Open(network)
	if err != nil {
		return err
	}
	defer client.Close()
	if err := client.Serve(PauseService, o.handleWorldControl); err != nil {
		return err
	}
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return o.publishPanel(ctx, client) })
	group.Go(func() error { return o.publishScene(ctx, client) })
	return group.Wait()
}

// handleWorldControl reads the field pause of a gz.msgs.WorldControl, and returns a gz.msgs.Boolean.
func (o *Overlay) handleWorldControl(request []byte) []byte {
	var err error
	if pause := proto.Read(request, &err).Uint(2) != 0; err == nil {
		o.paused.Store(pause)
		return proto.Builder{}.Bool(2, true)
	}
	return nil
}

func (o *Overlay) publishPanel(ctx context.Context, client *transport.Client) error {
	for _, topic := range []transport.Topic{PanelTopic, StatisticsTopic} {
		if err := client.Advertise(ctx, topic); err != nil {
			return err
		}
	}
	panel, err := newPanel(o.labels)
	if err != nil {
		return err
	}
	return o.repeatWithHistory(ctx, panelPeriod, func(history []Sample) error {
		paused := o.IsPaused()
		return client.Publish(
			transport.Message{Topic: PanelTopic, Data: encodeImage(panel.draw(history, paused))},
			transport.Message{Topic: StatisticsTopic, Data: proto.Builder{}.Bool(5, paused)},
		)
	})
}

func (o *Overlay) publishScene(ctx context.Context, client *transport.Client) error {
	var (
		scene  scene
		camera cameraFollower
	)
	if err := camera.connect(ctx, client); err != nil {
		return err
	}
	return o.repeatWithHistory(ctx, markerPeriod, func(history []Sample) error {
		if _, err := client.CallIdempotent(ctx, markerService, encodeMarkers(scene.buildMarkers(history))); err != nil {
			return err
		}
		return camera.update(client, history[len(history)-1])
	})
}

// repeatWithHistory calls update in each period in which there are samples, until it fails or ctx ends.
func (o *Overlay) repeatWithHistory(ctx context.Context, period time.Duration, update func([]Sample) error) error {
	for ticks := time.Tick(period); ; {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-ticks:
		}
		if history := o.copyHistory(); len(history) > 0 {
			if err := update(history); err != nil {
				return err
			}
		}
	}
}
