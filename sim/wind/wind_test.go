package wind

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"gonum.org/v1/gonum/spatial/r3"
	"gonum.org/v1/gonum/stat"
)

func mustParse(t testing.TB, argument string) Model {
	t.Helper()
	model, err := Parse(argument)
	if err != nil {
		t.Fatal(err)
	}
	return model
}

func writeFile(t testing.TB, name, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestParseKnownValues(t *testing.T) {
	ramp := writeFile(t, "12:45.csv", "t,wx,wy,wz\n100,0,1,2\n101,2,1,2\n103,4,1,0\n")
	for _, c := range []struct {
		argument string
		t        float64
		expected r3.Vec
	}{
		{"calm", 3, r3.Vec{}},
		{"steady:speed=2,direction=90", 3, r3.Vec{Y: 2}},
		{"gust", 0.625, r3.Vec{X: 8}},
		{"GUST:frequency=0.25", 3, r3.Vec{X: 2}},
		{ramp, 0, r3.Vec{Y: 1, Z: 2}},
		{ramp, 2, r3.Vec{X: 3, Y: 1, Z: 1}},
		{ramp, 4, r3.Vec{X: 3, Y: 1, Z: 1}}, // on the way back
		{ramp, 6.5, r3.Vec{X: 1, Y: 1, Z: 2}},
		{ramp + ":scale=2,skip=1", 1, r3.Vec{X: 6, Y: 2, Z: 2}},
		{writeFile(t, "one.csv", "t,wx,wy,wz\n0,1,2,3\n"), 9, r3.Vec{X: 1, Y: 2, Z: 3}},
	} {
		if got := mustParse(t, c.argument).Start(1)(c.t); !(r3.Norm(r3.Sub(got, c.expected)) < 1e-12) {
			t.Errorf("%s at %v s: got %v, expected %v", c.argument, c.t, got, c.expected)
		}
	}
}

func TestStartDependsOnlyOnSeed(t *testing.T) {
	for _, name := range []string{"turbulence", "regimes"} {
		model := mustParse(t, name)
		expected, stepped := model.Start(7)(33.3), model.Start(7)
		for i := range 5000 {
			stepped(0.013 * float64(i))
		}
		if got := stepped(33.3); got != expected {
			t.Errorf("%s: %v after going back in time, but %v at once", name, got, expected)
		}
		if model.Start(8)(33.3) == expected {
			t.Errorf("%s ignores its seed", name)
		}
	}
}

// At 10 ft and 10 m/s the standard's formulas give σw = 1, σu = σv = 1.963 m/s, Lw = 3.048 and Lu = Lv = 23.05 m.
// A length apart, the correlation is 1/e along the wind and half of that across it.
func TestDrydenStatistics(t *testing.T) {
	const speed, step = 10, 0.1
	wind := Generated{Speed: speed, Turbulence: 1, Height: 3.048}.Start(1)
	var x, y, z []float64
	for i := range 300_000 {
		v := wind(float64(i) * step)
		x, y, z = append(x, v.X), append(y, v.Y), append(z, v.Z)
	}
	for axis, c := range []struct {
		samples                          []float64
		mean, sigma, length, correlation float64
	}{{x, speed, 1.963, 23.05, 1 / math.E}, {y, 0, 1.963, 23.05, 0.5 / math.E}, {z, 0, 1, 3.048, 0.5 / math.E}} {
		mean, sigma := stat.MeanStdDev(c.samples, nil)
		lag := int(math.Round(c.length / speed / step))
		correlation := stat.Correlation(c.samples[lag:], c.samples[:len(c.samples)-lag], nil)
		if math.Abs(mean-c.mean) > 0.1 || math.Abs(sigma/c.sigma-1) > 0.03 || math.Abs(correlation-c.correlation) > 0.03 {
			t.Errorf("axis %d: mean %.3f, sigma %.3f, correlation %.3f", axis, mean, sigma, correlation)
		}
	}
}

func TestParseErrors(t *testing.T) {
	const header = "t,wx,wy,wz\n"
	for argument, expected := range map[string]string{
		"gusty":                             "neither a file nor one of calm",
		"gust:freq=1":                       `no setting "freq"`,
		"gust:frequency=nan":                "frequency must be a number from 0 to 50",
		"regimes:period=0":                  "period must be a number from 0.1",
		t.TempDir():                         "is a directory",
		writeFile(t, "w", header):           "no rows",
		writeFile(t, "w", "t,wx,wy\n0,1,1"): `line 1: no column named "wz"`,
		writeFile(t, "w", header+"1,0,0,0\n1,0,0,0\n"): "line 3: t must increase",
		writeFile(t, "w", header+"0,-9999,0,0\n"):      "line 2: a wind of 9999 m/s exceeds the limit",
	} {
		if _, err := Parse(argument); err == nil || !strings.Contains(err.Error(), expected) {
			t.Errorf("%s: got %v, expected %q", argument, err, expected)
		}
	}
}

func BenchmarkReadFile(b *testing.B) {
	for _, rows := range []int{9000, 90_000, 900_000} {
		b.Run(fmt.Sprint(rows), func(b *testing.B) {
			text, wind := []byte("t,wx,wy,wz\n"), Dryden(5).Start(1)
			for i := range rows {
				v := wind(float64(i) / 20)
				text = fmt.Appendf(text, "%.2f,%.3f,%.3f,%.3f\n", float64(i)/20, v.X, v.Y, v.Z)
			}
			path := writeFile(b, "wind.csv", string(text))
			for b.Loop() {
				mustParse(b, path)
			}
		})
	}
}
