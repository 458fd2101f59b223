package controller

import (
	"testing"
	"time"

	"gonum.org/v1/gonum/num/quat"
	"gonum.org/v1/gonum/spatial/r3"
)

// PX4's simulator steps the clock of its DDS stamps several times a minute.
func TestTuningFallsBackAfterGapButNotAfterClockStep(t *testing.T) {
	for jump, expected := range map[time.Duration]bool{time.Hour: false, 60 * time.Millisecond: true} {
		q := must(NewQuadrotor(must(Load("../config/px4.yaml"))))
		odometry := Odometry{Stamp: time.Second, Position: r3.Vec{Z: 3}, Orientation: quat.Number{Real: 1}}
		hover := func(sampleCount int) {
			for range sampleCount {
				odometry.Stamp += 10 * time.Millisecond
				q.Update(odometry)
			}
		}
		if hover(200); q.Tuning().FallingBack {
			t.Fatal("the hover has not left the soft design")
		}
		odometry.Stamp += jump
		if hover(10); q.Tuning().FallingBack != expected {
			t.Errorf("after a jump of %v: FallingBack is %v, expected %v", jump, !expected, expected)
		}
	}
}
