//go:build cgo

package stacktest

import (
	"math"
	"testing"
	"time"

	"github.com/bluenviron/gomavlib/v3"
	"github.com/bluenviron/gomavlib/v3/pkg/dialects/common"
	"github.com/bluenviron/gomavlib/v3/pkg/message"
	"gonum.org/v1/gonum/spatial/r3"
)

const (
	metresPerDegree = 111_000.0
	truthFilterTime = 1.0             // s
	stallTimeout    = 3 * time.Minute // of wall time without a sample; it allows for the boot on a busy machine
)

// A groundStation is the test's own MAVLink connection to a simulator, apart from the node's.
type groundStation struct {
	test        *testing.T
	connection  *gomavlib.Node
	isArduPilot bool
	systemID    uint8

	latest    observation
	trueSlope r3.Vec // the horizontal part of the true thrust axis, divided by its vertical part

	origin, coarsePosition, trueVelocity r3.Vec
	hasOrigin                            bool
}

// newGroundStation returns once the autopilot has a position.
func newGroundStation(t *testing.T, endpoint gomavlib.EndpointConf, isArduPilot bool) *groundStation {
	g := &groundStation{test: t, isArduPilot: isArduPilot, connection: &gomavlib.Node{
		Endpoints: []gomavlib.EndpointConf{endpoint}, Dialect: common.Dialect, OutVersion: gomavlib.V2, OutSystemID: 255, HeartbeatPeriod: time.Second,
	}}
	requireNoError(t, g.connection.Initialize())
	t.Cleanup(g.connection.Close)
	for !g.hasOrigin {
		g.awaitSample()
	}
	return g
}

func (g *groundStation) observe() observation { return g.latest }

func (g *groundStation) send(m message.Message) {
	requireNoError(g.test, g.connection.WriteMessageAll(m))
}

func (g *groundStation) sendCommand(id common.MAV_CMD, params ...float32) {
	p := append(params, make([]float32, 7)...)
	g.send(&common.MessageCommandLong{
		TargetSystem: g.systemID, TargetComponent: 1, Command: id,
		Param1: p[0], Param2: p[1], Param3: p[2], Param4: p[3], Param5: p[4], Param6: p[5], Param7: p[6],
	})
}

func (g *groundStation) setParameter(name string, value float64) {
	g.send(&common.MessageParamSet{TargetSystem: g.systemID, TargetComponent: 1, ParamId: name, ParamValue: float32(value), ParamType: common.MAV_PARAM_TYPE_REAL32})
}

// setIntegerParameter uses PX4's bytewise encoding.
func (g *groundStation) setIntegerParameter(name string, value uint32) {
	g.send(&common.MessageParamSet{TargetSystem: g.systemID, TargetComponent: 1, ParamId: name, ParamValue: math.Float32frombits(value), ParamType: common.MAV_PARAM_TYPE_INT32})
}

// awaitSample handles messages up to the next position estimate.
func (g *groundStation) awaitSample() {
	for timeout := time.After(stallTimeout); ; {
		select {
		case <-timeout:
			g.test.Fatalf("the simulator has sent no position for %s", stallTimeout)
		case event := <-g.connection.Events():
			if received, isFrame := event.(*gomavlib.EventFrame); isFrame && received.ComponentID() == 1 && g.handleFrame(received) {
				return
			}
		}
	}
}

func (g *groundStation) handleFrame(received *gomavlib.EventFrame) (isSample bool) {
	switch m := received.Message().(type) {
	case *common.MessageHeartbeat:
		g.systemID, g.latest.armed = received.SystemID(), m.BaseMode&common.MAV_MODE_FLAG_SAFETY_ARMED != 0
		if g.latest.offboard = m.CustomMode == 6<<16; g.isArduPilot {
			g.latest.offboard = m.CustomMode == 4
		}
		if !g.hasOrigin {
			g.requestStreams()
		}
	case *common.MessageStatustext:
		if m.Severity <= common.MAV_SEVERITY_WARNING {
			g.test.Logf("%.1f s: %s", g.latest.time.Seconds(), m.Text)
		}
	case *common.MessageSimState:
		g.updateTruth(m.LatInt, m.LonInt, float64(m.Alt), r3.Vec{X: float64(m.Ve), Y: float64(m.Vn), Z: -float64(m.Vd)}, [4]float32{m.Q1, m.Q2, m.Q3, m.Q4})
	case *common.MessageHilStateQuaternion:
		g.updateTruth(m.Lat, m.Lon, float64(m.Alt)/1000, r3.Scale(0.01, r3.Vec{X: float64(m.Vy), Y: float64(m.Vx), Z: -float64(m.Vz)}), m.AttitudeQuaternion)
	case *common.MessageLocalPositionNed:
		g.updateEstimate(m)
		return true
	}
	return false
}

func (g *groundStation) requestStreams() {
	truth := (&common.MessageHilStateQuaternion{}).GetID()
	if g.isArduPilot {
		truth = (&common.MessageSimState{}).GetID()
	}
	for _, id := range []uint32{truth, (&common.MessageLocalPositionNed{}).GetID()} {
		g.sendCommand(common.MAV_CMD_SET_MESSAGE_INTERVAL, float32(id), 1e6*samplePeriod)
	}
}

// updateTruth takes a latitude and a longitude in 1e-7 degrees, and an FRD attitude in NED.
func (g *groundStation) updateTruth(latitude, longitude int32, altitude float64, velocity r3.Vec, q [4]float32) {
	position := r3.Vec{X: 1e-7 * float64(longitude) * metresPerDegree, Y: 1e-7 * float64(latitude) * metresPerDegree, Z: altitude}
	if !g.hasOrigin {
		g.origin, g.hasOrigin = position, g.latest.time > 0
	}
	g.coarsePosition, g.trueVelocity = r3.Sub(position, g.origin), velocity
	g.coarsePosition.X *= math.Cos(1e-7 * float64(latitude) * math.Pi / 180)

	attitude := r3.Rotation{Real: float64(q[0]), Imag: float64(q[1]), Jmag: float64(q[2]), Kmag: float64(q[3])}
	forward, down := attitude.Rotate(r3.Vec{X: 1}), attitude.Rotate(r3.Vec{Z: 1})
	g.latest.yaw, g.trueSlope = math.Atan2(forward.X, forward.Y), r3.Vec{X: -down.Y / down.Z, Y: -down.X / down.Z}
}

// updateEstimate also advances a complementary filter, because the true position is quantised to 11 mm.
func (g *groundStation) updateEstimate(m *common.MessageLocalPositionNed) {
	o, stamp := &g.latest, time.Duration(m.TimeBootMs)*time.Millisecond
	dt := min((stamp - o.time).Seconds(), truthFilterTime)
	o.truePosition = r3.Add(o.truePosition, r3.Scale(dt, g.trueVelocity))
	o.truePosition = r3.Add(o.truePosition, r3.Scale(dt/truthFilterTime, r3.Sub(g.coarsePosition, o.truePosition)))
	o.truePosition.Z = g.coarsePosition.Z
	o.time = stamp
	o.position, o.velocity = r3.Vec{X: float64(m.Y), Y: float64(m.X), Z: -float64(m.Z)}, r3.Vec{X: float64(m.Vy), Y: float64(m.Vx), Z: -float64(m.Vz)}
}
