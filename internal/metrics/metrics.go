// Package metrics scores a controller by its tracking error and the roughness of its commands.
//
// The two figures belong together, because either can be lowered at the expense of the other.
package metrics

import "math"

// Score summarises the scored samples of one controller.
type Score struct {
	RMSError  float64 `json:"rms_error"`
	Roughness float64 `json:"roughness"` // RMS rate of change of the command, per second
	MaxError  float64 `json:"max_error"`
}

// FlightScore is the Score of a flight that can end in a crash.
type FlightScore struct {
	Score
	Crashed bool `json:"crashed"`
}

// IsBetter ranks flights under a limit on roughness: first those within maxRoughness, by RMS error; then
// the others, by roughness; last those that crashed.
func (s FlightScore) IsBetter(other FlightScore, maxRoughness float64) bool {
	switch {
	case s.Crashed || other.Crashed:
		return !s.Crashed
	case s.Roughness <= maxRoughness && other.Roughness <= maxRoughness:
		return s.RMSError < other.RMSError
	}
	return s.Roughness < other.Roughness
}

// A Scorer accumulates a Score in constant memory. The zero value is ready to use. It allocates only on
// its first command.
type Scorer struct {
	sampleCount, rateCount          int
	squaredErrorSum, squaredRateSum float64
	maxError                        float64
	lastCommand                     []float64
}

// Add scores one sample: the norm of its tracking error, and its command, which was issued interval
// seconds after the previous one. The first command, or one with interval ≤ 0, adds no roughness.
func (s *Scorer) Add(trackingError float64, command []float64, interval float64) {
	s.sampleCount++
	s.squaredErrorSum += trackingError * trackingError
	s.maxError = max(s.maxError, trackingError)
	if len(s.lastCommand) > 0 && interval > 0 {
		squaredChange := 0.0
		for i, last := range s.lastCommand {
			squaredChange += (command[i] - last) * (command[i] - last)
		}
		s.rateCount++
		s.squaredRateSum += squaredChange / (interval * interval)
	}
	s.Skip(command)
}

// Skip records the command of a sample that is not scored, as the origin of the next command's change.
func (s *Scorer) Skip(command []float64) { s.lastCommand = append(s.lastCommand[:0], command...) }

// Reset discards all samples, and keeps the storage.
func (s *Scorer) Reset() { *s = Scorer{lastCommand: s.lastCommand[:0]} }

// SampleCount returns the number of calls to Add.
func (s *Scorer) SampleCount() int { return s.sampleCount }

// Score returns the score of the samples so far. It is zero if there are none.
func (s *Scorer) Score() Score {
	return Score{
		RMSError:  math.Sqrt(s.squaredErrorSum / float64(max(s.sampleCount, 1))),
		Roughness: math.Sqrt(s.squaredRateSum / float64(max(s.rateCount, 1))),
		MaxError:  s.maxError,
	}
}
