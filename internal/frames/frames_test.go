package frames

import (
	"fmt"
	"math"
	"strings"
	"testing"
	"time"

	"gonum.org/v1/gonum/num/quat"
	"gonum.org/v1/gonum/spatial/r3"
	"pgregory.net/rapid"
)

var (
	vectors = rapid.Custom(func(t *rapid.T) r3.Vec {
		v := rapid.SliceOfN(rapid.Float64Range(-5, 5), 3, 3).Draw(t, "xyz")
		return r3.Vec{X: v[0], Y: v[1], Z: v[2]}
	})
	transforms = rapid.Custom(func(t *rapid.T) Transform {
		v := vectors.Draw(t, "rotation")
		return Transform{vectors.Draw(t, "translation"), quat.Exp(quat.Number{Imag: v.X, Jmag: v.Y, Kmag: v.Z})}
	})
)

func assertNear(t rapid.TB, actual, expected r3.Vec) {
	t.Helper()
	if !(r3.Norm(r3.Sub(actual, expected)) < 1e-9) {
		t.Fatalf("got %v, expected %v", actual, expected)
	}
}

func mustAdd(t rapid.TB, b *TransformBuffer, parent, child string, stamp time.Duration, transform Transform, static bool) {
	t.Helper()
	if err := b.Add(parent, child, stamp, transform, static); err != nil {
		t.Fatal(err)
	}
}

func mustLookup(t rapid.TB, b *TransformBuffer, target, source string, stamp time.Duration) Transform {
	t.Helper()
	transform, err := b.Lookup(target, source, stamp)
	if err != nil {
		t.Fatal(err)
	}
	return transform
}

func translateX(x float64) Transform { return Transform{r3.Vec{X: x}, YawRotation(0)} }

func TestConventionsFacingNorth(t *testing.T) {
	pose := Transform{Rotation: OrientationNEDToENU(quat.Number{Real: 1})}
	assertNear(t, pose.RotateVector(r3.Vec{X: 1, Y: 2, Z: 3}), r3.Vec{X: -2, Y: 1, Z: 3})
	assertNear(t, NEDToENU(r3.Vec{X: 1, Y: 2, Z: 3}), r3.Vec{X: 2, Y: 1, Z: -3})
	if north, west := YawNEDToENU(0), YawENUToNED(math.Pi); north != math.Pi/2 || west != -math.Pi/2 {
		t.Errorf("north has the yaw %v, and west the heading %v", north, west)
	}
}

func TestConventionsCommuteWithRotation(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		enu, v := transforms.Draw(t, "pose"), vectors.Draw(t, "vector")
		ned := Transform{Rotation: OrientationENUToNED(enu.Rotation)}
		assertNear(t, ned.RotateVector(FLUToFRD(v)), ENUToNED(enu.RotateVector(v)))
	})
}

func TestRotationVectorInvertsExponential(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		v, sign := r3.Scale(0.3, vectors.Draw(t, "vector")), rapid.SampledFrom([]float64{1, -1}).Draw(t, "sign")
		assertNear(t, RotationVector(quat.Scale(sign, quat.Exp(quat.Number{Imag: v.X / 2, Jmag: v.Y / 2, Kmag: v.Z / 2}))), v)
	})
}

func TestLookupAcrossBranches(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		odom, pad, marker := transforms.Draw(t, "odom"), transforms.Draw(t, "pad"), transforms.Draw(t, "marker")
		var b TransformBuffer
		mustAdd(t, &b, "/map", "odom", time.Second, odom, false)
		mustAdd(t, &b, "map", "pad", 0, pad, true)
		mustAdd(t, &b, "pad", "marker", 0, marker, true)
		point := vectors.Draw(t, "point")
		inOdom := mustLookup(t, &b, "odom", "/marker", time.Second).TransformPoint(point)
		assertNear(t, odom.TransformPoint(inOdom), pad.TransformPoint(marker.TransformPoint(point)))
		if b.FindStaticRoot("marker") != "map" || b.FindStaticRoot("odom") != "odom" || !b.IsAncestor("map", "odom") || b.IsAncestor("pad", "odom") {
			t.Fatal("wrong static root or ancestor")
		}
	})
}

func TestLookupInterpolatesAndExpires(t *testing.T) {
	var b TransformBuffer
	mustAdd(t, &b, "map", "odom", 100*time.Second, Identity(), false)
	mustAdd(t, &b, "map", "odom", 101*time.Second, Transform{r3.Vec{X: 4}, YawRotation(2)}, false)
	mustAdd(t, &b, "map", "odom", 100500*time.Millisecond, translateX(50), false) // reordered, so dropped
	quarter := mustLookup(t, &b, "map", "odom", 100250*time.Millisecond)
	assertNear(t, quarter.Translation, r3.Vec{X: 1})
	assertNear(t, RotationVector(quarter.Rotation), r3.Vec{Z: 0.5})
	assertNear(t, mustLookup(t, &b, "map", "odom", 105*time.Second).Translation, r3.Vec{X: 4})
	if _, err := b.Lookup("odom", "map", 112*time.Second); err == nil || !strings.Contains(err.Error(), "101.000 s") {
		t.Errorf("an expired transform gave %v", err)
	}
	mustAdd(t, &b, "map", "odom", time.Second, translateX(7), false) // clock reset
	assertNear(t, mustLookup(t, &b, "map", "odom", time.Second).Translation, r3.Vec{X: 7})
}

func TestBufferIsBounded(t *testing.T) {
	var b TransformBuffer
	mustAdd(t, &b, "earth", "map", 0, Identity(), true)
	const count = 30_000
	for i := range count {
		stamp := time.Duration(i) * time.Millisecond
		mustAdd(t, &b, "map", "odom", stamp, translateX(stamp.Seconds()), false)
		if i%10 == 0 {
			mustAdd(t, &b, "map", fmt.Sprint("tag", i), stamp, Identity(), false)
		}
	}
	if frameCount, sampleCount := len(b.edges), len(b.edges["odom"].samples); frameCount != MaxFrames || sampleCount > maxSamples {
		t.Errorf("%d frames, and %d samples of one", frameCount, sampleCount)
	}
	assertNear(t, mustLookup(t, &b, "earth", "odom", 20123*time.Millisecond).Translation, r3.Vec{X: 20.123})
}

func TestBufferRejectsInvalidInput(t *testing.T) {
	var b TransformBuffer
	for name, err := range map[string]error{
		"zero quaternion": b.Add("a", "b", 0, Transform{}, false),
		"NaN":             b.Add("a", "b", 0, translateX(math.NaN()), false),
		"self":            b.Add("a", "/a", 0, Identity(), false),
		"empty name":      b.Add("", "a", 0, Identity(), false),
		"long name":       b.Add("a", strings.Repeat("b", MaxNameLength+1), 0, Identity(), false),
	} {
		if err == nil {
			t.Errorf("%s was accepted", name)
		}
	}
	mustAdd(t, &b, "a", "b", 0, Identity(), true)
	mustAdd(t, &b, "b", "a", 0, Identity(), true)
	if _, err := b.Lookup("a", "c", 0); err == nil || b.FindStaticRoot("a") == "" {
		t.Error("a cycle connected an unknown frame")
	}
}
