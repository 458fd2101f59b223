package metrics

import (
	"math"
	"slices"
	"testing"
)

// A sinusoid of amplitude a and angular frequency ω has an RMS of a/√2, and an RMS rate of aω/√2.
func TestScorerOnSinusoid(t *testing.T) {
	const interval = 1e-3
	var scorer Scorer
	scorer.Skip([]float64{1e6, 0})
	scorer.Skip([]float64{0, 0})
	for i := 1; i <= 1000; i++ {
		wave := math.Sin(2 * math.Pi * float64(i) * interval)
		scorer.Add(math.Abs(0.1*wave), []float64{3 * wave, 4 * wave}, interval)
	}
	score, expected := scorer.Score(), Score{RMSError: 0.1 / math.Sqrt2, Roughness: 10 * math.Pi / math.Sqrt2, MaxError: 0.1}
	if math.Abs(score.RMSError-expected.RMSError) > 1e-9 || math.Abs(score.Roughness-expected.Roughness) > 1e-3 ||
		math.Abs(score.MaxError-expected.MaxError) > 1e-9 || scorer.SampleCount() != 1000 {
		t.Errorf("got %+v from %d samples, expected %+v from 1000", score, scorer.SampleCount(), expected)
	}
}

func TestScorerWithoutCommandChange(t *testing.T) {
	var scorer Scorer
	if score := scorer.Score(); score != (Score{}) {
		t.Errorf("empty scorer: got %+v, expected zeros", score)
	}
	scorer.Add(1, []float64{5}, 0.1)
	scorer.Add(1, []float64{7}, 0)
	if roughness := scorer.Score().Roughness; roughness != 0 {
		t.Errorf("got roughness %g, expected 0", roughness)
	}
}

func TestIsBetterOrder(t *testing.T) {
	ranked := []FlightScore{
		{Score: Score{RMSError: 2, Roughness: 5}}, {Score: Score{RMSError: 3, Roughness: 1}},
		{Score: Score{RMSError: 9, Roughness: 6}}, {Score: Score{RMSError: 1, Roughness: 7}}, {Crashed: true},
	}
	for i, better := range ranked {
		for worse := range slices.Values(ranked[i+1:]) {
			if !better.IsBetter(worse, 5) || worse.IsBetter(better, 5) {
				t.Errorf("expected %+v to rank before %+v", better, worse)
			}
		}
	}
}
