package forecast

// warmup ramps in a channel's predictors. If an actuator is slower than its model, w contains
// unmodelled actuator dynamics, and a predictor fitted to a few samples amplifies them. Sensor
// noise has the same effect. A channel therefore starts from its mean, weighted by that mean's
// significance. With SkipWarmUp the predictors are used as soon as the signal exceeds the noise.
type warmup struct {
	rampGain   float64 // from 0 to 1
	isDone     bool
	meanWeight float64 // from 0 to 1
}

func (w *warmup) observe(ch *channel) {
	age := fastMin(1, ch.sampleCount/(hyperparameters.rampTime*ch.bank.tau))
	mean := ch.s[levelIndex] - ch.s[meanIndex]
	w.rampGain, w.meanWeight = age*age, fastMax(1-hyperparameters.significanceThreshold*ch.noise/(ch.sampleCount*mean*mean), 0)
	w.isDone = age == 1
	if z := ch.s[levelIndex]; ch.bank.skipWarmUp {
		w.rampGain = fastMax(1-hyperparameters.significanceThreshold*ch.noise/(z*z+mean*mean+ch.bandPower), w.rampGain)
	}
}

// applyRamp interpolates between the weighted mean and each prediction, by rampGain.
func (w *warmup) applyRamp(predictions *predictorVector, mean float64) {
	baseline := w.meanWeight * mean
	for i, p := range predictions[:predictorZero] {
		predictions[i] = baseline + w.rampGain*(p-baseline)
	}
}
