package fakeautopilot

import (
	"math"
	"time"

	"github.com/prodr/prodr/msgs"
	"github.com/prodr/prodr/node/ros"
)

// controlMode has the layout of the whole VehicleControlMode. Its Tail has ten
// bytes up to PX4 1.17, and seven in 1.18.
type controlMode[Tail [10]uint8 | [7]uint8] struct {
	Timestamp                                          uint64
	Armed, MulticopterPosition, Manual, Auto, Offboard bool
	Tail                                               Tail
}

func (controlMode[Tail]) TypeName() string { return "px4_msgs/msg/VehicleControlMode" }

// PX4Options choose among what different PX4 systems send.
type PX4Options struct {
	Minor        int     // 15 to 18
	Heading      float64 // if not 0, the local frame is FRD, this far clockwise from north (rad)
	BodyVelocity bool    // velocity is in the body's frame
}

type px4 struct {
	*Autopilot
	PX4Options
	localFrame            basis
	heartbeats, setpoints *commandQueue

	odometry      *ros.Publisher[msgs.VehicleOdometry]
	sensors       *ros.Publisher[msgs.SensorCombined]
	status        *ros.Publisher[msgs.VehicleStatus]
	localPosition *ros.Publisher[msgs.VehicleLocalPosition]
	landDetector  *ros.Publisher[msgs.VehicleLandDetected] // nil on 1.15
	publishMode   func()
	subscribers   []func() int

	reported    [4]bool
	takeoffTime uint64

	clockOffset  time.Duration // of the stamps, from the time since boot
	isClockReset bool
}

var px4WriterQoS = ros.QoS{TransientLocal: true, Depth: 1}

// NewPX4 starts n as PX4's uXRCE-DDS agent. Odometry comes at 100 Hz; the control mode and the
// status at 2 Hz and the landed state at 1 Hz, and all three when they change.
func NewPX4(n *ros.Node, options PX4Options) (*Autopilot, error) {
	p := &px4{
		Autopilot: newAutopilot(n, PX4, 100), PX4Options: options, localFrame: newLocalBasis(options.Heading),
		heartbeats: newCommandQueue(), setpoints: newCommandQueue(), clockOffset: 1_700_000_000 * time.Second,
	}
	statusSuffix := map[int]string{16: "_v1", 17: "_v1", 18: "_v4"}[options.Minor]
	suffix := map[int]string{17: "_v1", 18: "_v1"}[options.Minor]
	p.odometry = advertise[msgs.VehicleOdometry](n, p, "vehicle_odometry")
	p.sensors = advertise[msgs.SensorCombined](n, p, "sensor_combined")
	p.status = advertise[msgs.VehicleStatus](n, p, "vehicle_status"+statusSuffix)
	p.localPosition = advertise[msgs.VehicleLocalPosition](n, p, "vehicle_local_position"+suffix)
	if options.Minor > 15 {
		p.landDetector = advertise[msgs.VehicleLandDetected](n, p, "vehicle_land_detected")
	}
	if options.Minor < 18 {
		advertiseMode[[10]uint8](n, p)
	} else {
		advertiseMode[[7]uint8](n, p)
	}
	ros.Subscribe(n, "fmu/in/offboard_control_mode", ros.BestEffort, func(m *msgs.OffboardControlMode) {
		velocity, isAvailable := m.Position || m.Velocity, m.Position || m.Velocity || m.Acceleration || m.Attitude
		p.heartbeats.post(func() {
			if isAvailable {
				p.receiveHeartbeat(velocity)
			}
		})
	})
	ros.Subscribe(n, "fmu/in/trajectory_setpoint", ros.BestEffort, func(m *msgs.TrajectorySetpoint) {
		s := setpoint{velocity: p.localFrame.decode(m.Velocity), acceleration: p.localFrame.decode(m.Acceleration), yaw: math.Pi/2 - p.Heading - float64(m.Yaw)}
		p.postSetpoint(s, math.IsNaN(float64(m.Position[0])))
	})
	if options.Minor >= 17 {
		ros.Subscribe(n, "fmu/in/vehicle_attitude_setpoint_v1", ros.BestEffort, func(m *msgs.VehicleAttitudeSetpoint) {
			p.postSetpoint(setpoint{axes: new(p.localFrame.decodeAttitude(m.QD).flipAxes()), thrust: -float64(m.ThrustBody[2])}, true)
		})
	}
	ros.Subscribe(n, "fmu/in/vehicle_command", ros.BestEffort, func(c *msgs.VehicleCommand) {
		id, params := int(c.Command), [7]float32{c.Param1, c.Param2, c.Param3, c.Param4, float32(c.Param5), float32(c.Param6), c.Param7}
		p.commands.post(func() { p.executeCommand(id, params) })
	})
	p.link = p
	return p.Autopilot, n.Start()
}

// RestartTimeSync reproduces a restart of PX4's time synchronisation over DDS: one odometry sample
// is stamped with the time since boot, and the later ones jump by 0.2 s.
func (a *Autopilot) RestartTimeSync() {
	p := a.link.(*px4)
	p.isClockReset, p.clockOffset = true, p.clockOffset+200*time.Millisecond
}

func advertise[M msgs.Message](n *ros.Node, p *px4, name string) *ros.Publisher[M] {
	publisher := ros.NewPublisher[M](n, "fmu/out/"+name, px4WriterQoS)
	p.subscribers = append(p.subscribers, publisher.Subscribers)
	return publisher
}

func advertiseMode[Tail [10]uint8 | [7]uint8](n *ros.Node, p *px4) {
	publisher := advertise[controlMode[Tail]](n, p, "vehicle_control_mode")
	p.publishMode = func() {
		publisher.Publish(&controlMode[Tail]{Timestamp: p.getStamp(), Armed: p.Armed, MulticopterPosition: true, Auto: !p.IsOffboard(), Offboard: p.IsOffboard()})
	}
}

func (p *px4) getStamp() uint64 { return uint64((p.now + p.clockOffset).Microseconds()) }

func (p *px4) isConnected() bool {
	for _, countSubscribers := range p.subscribers {
		if countSubscribers() == 0 {
			return false
		}
	}
	return true
}

func (p *px4) awaitReply(timeout time.Duration) {
	if p.heartbeats.awaitReply(timeout); p.IsOffboard() && p.heartbeats.replying {
		p.setpoints.awaitReply(timeout)
	} else {
		p.setpoints.replying = false
		p.setpoints.drain()
	}
}

func (p *px4) postSetpoint(s setpoint, isSupported bool) {
	p.setpoints.post(func() {
		if !p.IsOffboard() {
			p.Collisions++
		}
		if !isSupported {
			p.Refused++
		}
		p.receiveSetpoint(s)
	})
}

func (p *px4) publishStatus() {
	current := [4]bool{p.Armed, p.IsOffboard(), p.landed, p.Failsafe}
	hasChanged := current != p.reported
	if p.reported = current; !p.Armed {
		p.takeoffTime = 0
	} else if p.takeoffTime == 0 && !p.landed {
		p.takeoffTime = p.getStamp()
	}
	if hasChanged || p.isDue(2) {
		navStates := [...]uint8{holdMode: 4, offboardMode: 14, landMode: 18}
		p.status.Publish(&msgs.VehicleStatus{Timestamp: p.getStamp(), TakeoffTime: p.takeoffTime, NavStateUserIntention: navStates[p.selectedMode], NavState: navStates[p.mode]})
		p.publishMode()
	}
	if p.landDetector != nil && (hasChanged || p.isDue(1)) {
		p.landDetector.Publish(&msgs.VehicleLandDetected{Timestamp: p.getStamp(), GroundContact: p.landed || p.contactTime >= contactDelay, MaybeLanded: p.landed, Landed: p.landed})
	}
	if p.isDue(10) {
		p.localPosition.Publish(&msgs.VehicleLocalPosition{Timestamp: p.getStamp(), XyValid: p.isPositionValid(), ZValid: true})
	}
}

func (p *px4) publishDue() bool {
	if !p.DropStatus {
		p.publishStatus()
	}
	if !p.isOdometryDue() {
		return false
	}
	s, axes, unknown := p.measureState(), p.body.getAxes().flipAxes(), float32(math.NaN())
	p.sensors.Publish(&msgs.SensorCombined{Timestamp: p.getStamp(), AccelerometerMS2: axes.encode(p.body.specificForce)})
	m := msgs.VehicleOdometry{
		Timestamp: p.getStamp() + 900, TimestampSample: p.getStamp(), ResetCounter: 255 + p.resetCount,
		PoseFrame: 1, Position: p.localFrame.encode(s.Position), Q: p.localFrame.encodeAttitude(axes),
		Velocity: p.localFrame.encode(s.Velocity), AngularVelocity: [3]float32{unknown, unknown, unknown},
	}
	if p.isClockReset {
		m.TimestampSample, p.isClockReset = uint64(p.now.Microseconds()), false
	}
	if p.Heading != 0 {
		m.PoseFrame = 2
	}
	if m.VelocityFrame = m.PoseFrame; p.BodyVelocity {
		m.VelocityFrame, m.Velocity = 3, axes.encode(s.Velocity)
	}
	p.odometry.Publish(&m)
	return true
}
