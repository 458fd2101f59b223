package ros_test

import (
	"context"

	"github.com/prodr/prodr/msgs"
	"github.com/prodr/prodr/node/ros"
)

// A whole node: it republishes the height in each odometry message, scaled by a parameter.
func ExampleMain() {
	ros.Main("scale", func(ctx context.Context, n *ros.Node) error {
		values, err := n.Declare([]ros.Parameter{{Name: "gain", Default: 2.0, ReadOnly: true}}, nil)
		if err != nil {
			return err
		}
		out := ros.NewPublisher[msgs.Float64MultiArray](n, "height", ros.Reliable)
		ros.Subscribe(n, "odom", ros.BestEffort, func(m *msgs.Odometry) {
			out.Publish(&msgs.Float64MultiArray{Data: []float64{values["gain"].(float64) * m.Pose.Pose.Position.Z}})
		})
		if err := n.Start(); err != nil {
			return err
		}
		<-ctx.Done()
		return nil
	})
}
