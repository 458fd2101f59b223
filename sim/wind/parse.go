package wind

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strconv"
	"strings"
)

// Usage describes the argument of Parse, for a command's help.
const Usage = `A wind is a name or a CSV file (columns t, wx, wy, wz), then optionally :key=value,key=value.
  calm
  steady       speed=5 (m/s), direction=0 (degrees anticlockwise from x)
  gust         as steady, with a sinusoid: amplitude=3 (m/s), frequency=0.4 (Hz)
  turbulence   as steady, with Dryden turbulence: turbulence=1 (intensity), height=3 (m)
  regimes      gusts, turbulence and lulls in turn: period=15 (s), speed=5 (m/s)
  FILE         scale=1, skip=0 (s)`

// A setting is one key=value of a wind argument.
type setting struct {
	key      string
	value    *float64
	min, max float64
}

// Parse reads a wind argument, as Usage describes it: for example "gust:frequency=0.6" or "field.csv:scale=2".
// Steady, gust and turbulence take each other's settings, so they can be mixed.
func Parse(argument string) (Model, error) {
	name, settings := argument, ""
	if i := strings.LastIndexByte(argument, ':'); i >= 0 {
		if _, err := os.Stat(argument); err != nil { // a file's own name may have a colon
			name, settings = argument[:i], argument[i+1:]
		}
	}
	g := Gust(0.4)
	switch strings.ToLower(name) {
	case "calm", "none":
		g = Generated{}
	case "steady":
		g.Amplitude = 0
	case "gust", "gusts":
	case "turbulence", "dryden":
		g.Amplitude, g.Turbulence = 0, 1
	case "regimes":
		r := Regimes{Period: 15, Speed: 5}
		err := applySettings(name, settings, setting{"period", &r.Period, 0.1, 1e6}, setting{"speed", &r.Speed, 0, MaxSpeed})
		return r, err
	default:
		return parseFile(name, settings)
	}
	err := applySettings(name, settings,
		setting{"speed", &g.Speed, 0, MaxSpeed}, setting{"direction", &g.Direction, -360, 360},
		setting{"amplitude", &g.Amplitude, 0, MaxSpeed}, setting{"frequency", &g.Frequency, 0, 50},
		setting{"turbulence", &g.Turbulence, 0, 10}, setting{"height", &g.Height, 0, 300})
	return g, err
}

func parseFile(path, settings string) (Model, error) {
	r, err := ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("wind %q is neither a file nor one of calm, steady, gust, turbulence and regimes", path)
	}
	if err != nil {
		return nil, err
	}
	return r, applySettings(path, settings, setting{"scale", &r.Scale, 0, 20}, setting{"skip", &r.Skip, 0, r.Duration()})
}

func applySettings(name, text string, known ...setting) error {
	if text == "" {
		return nil
	}
	byKey := map[string]setting{}
	var keys []string
	for _, s := range known {
		byKey[s.key], keys = s, append(keys, s.key)
	}
	for _, pair := range strings.Split(text, ",") {
		key, number, _ := strings.Cut(pair, "=")
		s, ok := byKey[strings.ToLower(strings.TrimSpace(key))]
		if !ok {
			return fmt.Errorf("wind %s has no setting %q; give key=value, with a key among %s", name, key, strings.Join(keys, ", "))
		}
		value, err := strconv.ParseFloat(strings.TrimSpace(number), 64)
		if inRange := value >= s.min && value <= s.max; err != nil || !inRange {
			return fmt.Errorf("wind %s: %s must be a number from %v to %v, not %q", name, s.key, s.min, s.max, number)
		}
		*s.value = value
	}
	return nil
}
