package baseline

import (
	"errors"
	"math"
	"testing"

	"github.com/prodr/prodr/internal/metrics"
)

// scoreBowl has its least error at PID (20, 5, 30). Its roughness is the position gain, and it crashes above 40.
func scoreBowl(g Gains) (metrics.FlightScore, error) {
	distance := math.Hypot(math.Hypot(math.Log(g.Position/20), math.Log(g.Velocity/5)), math.Log(g.Integral/30))
	return metrics.FlightScore{Score: metrics.Score{RMSError: distance, Roughness: g.Position}, Crashed: g.Position > 40}, nil
}

func TestFindBestWithAndWithoutRoughnessLimit(t *testing.T) {
	search := Search[Gains]{Space: PIDSpace(), Evaluate: scoreBowl}
	for maxRoughness, expectedPosition := range map[float64]float64{math.Inf(1): 20, 10: 10} {
		gains, score, err := search.FindBest(maxRoughness)
		if err != nil || score.Roughness > maxRoughness || math.Abs(gains.Position/expectedPosition-1) > 0.05 ||
			math.Abs(gains.Velocity/5-1) > 0.05 || math.Abs(gains.Integral/30-1) > 0.05 {
			t.Errorf("maxRoughness %g: got %+v, %v, expected (%g, 5, 30)", maxRoughness, gains, err, expectedPosition)
		}
	}
}

func TestFindBestStopsAtFirstError(t *testing.T) {
	expected, callCount := errors.New("cancelled"), 0
	search := Search[Gains]{Space: ObserverSpace(), Evaluate: func(Gains) (metrics.FlightScore, error) {
		callCount++
		return metrics.FlightScore{}, expected
	}}
	if _, _, err := search.FindBest(1); !errors.Is(err, expected) || callCount != 1 {
		t.Errorf("got %v after %d calls, expected %v after 1", err, callCount, expected)
	}
}
