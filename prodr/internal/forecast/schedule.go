package forecast

// schedule spreads the forecasters' fits evenly over the rounds.
type schedule struct {
	period          float64 // rounds between two fits of a forecaster, where the budget allows
	maxFitsPerRound float64 // fits in one round

	age, credit         float64
	channel, forecaster int // the next to fit
}

// fitBudget is the multiplications that one round may spend on fits, beyond the first.
const fitBudget = 30_000

// newSchedule takes the size of the largest group's F.
func newSchedule(tau float64, n int) schedule {
	cost := 1000 + featureCount*n*n + n*n*n/3
	return schedule{period: max(hyperparameters.refitInterval*tau, 16), maxFitsPerRound: float64(max(1, fitBudget/cost))}
}

// run does this round's fits. activeCount is the number of channels that are not idle.
func (s *schedule) run(channels []*channel, activeCount int) {
	if activeCount == 0 {
		return
	}
	// The first fits change the most, so they come sooner.
	s.age++
	s.credit += fastMin(s.maxFitsPerRound, float64(activeCount*forecasterCount)/fastMin(s.period, 1+s.age/12))
	for ; s.credit >= 1; s.credit-- {
		for s.forecaster == forecasterCount || channels[s.channel].sampleCount == 0 {
			if s.channel, s.forecaster = s.channel+1, 0; s.channel == len(channels) {
				s.channel = 0
			}
		}
		channels[s.channel].refit(s.forecaster)
		s.forecaster++
	}
}

func (s *schedule) reset() { s.age, s.credit, s.channel, s.forecaster = 0, 0, 0, 0 }
