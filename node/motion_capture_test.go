//go:build cgo

package node

import (
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/spatial/r3"

	"github.com/prodr/prodr/controller"
	"github.com/prodr/prodr/internal/frames"
	"github.com/prodr/prodr/internal/nettest"
	"github.com/prodr/prodr/msgs"
	"github.com/prodr/prodr/node/ros"
)

// The vehicle faces along y, so a twist that is read in the wrong frame makes it diverge.
func TestMotionCaptureInput(t *testing.T) {
	t.Parallel()
	for _, twistFrame := range []string{"mocap", "base_link", "none"} {
		t.Run(twistFrame, func(t *testing.T) {
			t.Parallel()
			var (
				pose  *ros.Publisher[msgs.PoseStamped]
				twist *ros.Publisher[msgs.TwistStamped]
			)
			p := newPointMass(t, "-r state:=unused", func(user *ros.Node) {
				pose, twist = ros.NewPublisher[msgs.PoseStamped](user, "pose", ros.Reliable), ros.NewPublisher[msgs.TwistStamped](user, "twist", ros.Reliable)
			})
			p.Orientation = newYawRotation(math.Pi / 2)
			goal := r3.Vec{X: 1, Y: -1, Z: 2.5}
			p.reference.Publish(newPoseMessage("mocap", goal))
			for range 500 {
				odometry, stamp := toOdometryMessage(p.Odometry), msgs.TimeAt(p.Stamp)
				pose.Publish(&msgs.PoseStamped{Header: msgs.Header{Stamp: stamp, FrameID: "mocap"}, Pose: odometry.Pose.Pose})
				if twistFrame == "mocap" {
					odometry.Twist.Twist.Linear = msgs.Vector3(p.Velocity)
				}
				if twistFrame != "none" {
					twist.Publish(&msgs.TwistStamped{Header: msgs.Header{Stamp: stamp, FrameID: twistFrame}, Twist: odometry.Twist.Twist})
				}
				command := p.commands.receiveNext(t)
				if command.Header.Stamp != stamp {
					t.Fatalf("the pose at %v got the reply %+v", p.Stamp, command)
				}
				p.integrate(tick, r3.Add(r3.Vec(command.Vector), r3.Vec{X: 1}))
			}
			if distance := r3.Norm(r3.Sub(p.Position, goal)); distance > 0.02 {
				t.Errorf("%.3f m from the goal", distance)
			}
		})
	}
}

func TestPoseIsIgnoredBesideOdometry(t *testing.T) {
	t.Parallel()
	var pose *ros.Publisher[msgs.PoseStamped]
	p := newPointMass(t, "", func(user *ros.Node) { pose = ros.NewPublisher[msgs.PoseStamped](user, "pose", ros.Reliable) })
	nettest.WaitUntil(t, "the subscription to pose", func() bool { return pose.Subscribers() > 0 })
	for range 50 {
		unrelated := newPoseMessage("odom", r3.Vec{X: 30})
		unrelated.Header.Stamp = msgs.TimeAt(p.Stamp - tick/2)
		pose.Publish(unrelated)
		p.step(tick, r3.Vec{}) // fails if a command replies to the pose
	}
}

func TestZeroTwistIsReported(t *testing.T) {
	t.Parallel()
	p := newPointMass(t, "")
	goal := r3.Vec{X: 2, Z: 2}
	p.goTo(goal)
	for range 400 {
		odometry := toOdometryMessage(p.Odometry)
		odometry.Twist.Twist = msgs.Twist{}
		p.integrate(tick, p.exchange(odometry))
	}
	if p.node.WaitForOutput("twist contradicts its position"); r3.Norm(r3.Sub(p.Position, goal)) > 0.05 {
		t.Errorf("the vehicle is at %.3f, expected %.3f", p.Position, goal)
	}
}

func TestIMUMounting(t *testing.T) {
	t.Parallel()
	var (
		imu *ros.Publisher[msgs.Imu]
		tf  *ros.Publisher[msgs.TFMessage]
	)
	p := newPointMass(t, "", func(user *ros.Node) {
		imu, tf = ros.NewPublisher[msgs.Imu](user, "imu", ros.Reliable), ros.NewPublisher[msgs.TFMessage](user, "/tf_static", ros.Latched)
	})
	random := rand.New(rand.NewPCG(1, 2))
	// The IMU is rolled by half a turn. The velocity is noisy, so that a correct accelerometer is useful.
	fly := func(stepCount int) {
		for i := range stepCount {
			force := r3.Add(r3.Add(p.acceleration, getGustWind(i-1)), r3.Vec{Z: controller.Gravity})
			imu.Publish(&msgs.Imu{Header: msgs.Header{Stamp: msgs.TimeAt(p.Stamp), FrameID: "imu_link"}, LinearAcceleration: msgs.Vector3(frames.FLUToFRD(force))})
			measured := p.Odometry
			measured.Velocity.X += 0.02 * random.NormFloat64()
			p.acceleration = p.exchange(toOdometryMessage(measured))
			p.integrate(tick, r3.Add(p.acceleration, getGustWind(i)))
		}
	}
	imu.Publish(&msgs.Imu{LinearAccelerationCovariance: [9]float64{-1}})
	p.node.WaitForOutput("it has no accelerometer")
	fly(10)
	p.node.WaitForOutput(`ignoring imu: no transform from "imu_link" to "base_link"`)
	mounting := newTransformMessage("base_link", "imu_link", 0, r3.Vec{}, 0)
	mounting.Transforms[0].Transform.Rotation = msgs.Quaternion{X: 1}
	tf.Publish(mounting)
	fly(300)
	p.waitForStatus("a weight on the IMU", func(d *diagnosticStatus) bool { return d.getNumber("imu_weight") > 0.5 })
}

func TestOldTwistIsNotUsed(t *testing.T) {
	if !isTwistCurrent(0, -maxSkew) || isTwistCurrent(0, 2*maxSkew) || isTwistCurrent(0, -2*maxSkew) || isTwistCurrent(2*maxTwistAge, 0) {
		t.Error("expected only a recent twist within maxSkew to be current")
	}
}
