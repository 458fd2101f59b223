// Package identify fits a plant model to logs that any controller recorded, in any disturbance.
//
// Under feedback the command depends on the disturbance, so an ordinary regression of motion on
// command is biased, often as far as the wrong sign. This package uses the direct
// prediction-error method: it fits the plant together with an autoregressive model of
// disturbance and sensor noise, and so uses only the part of the command that those do not
// explain. Where a log has too little of that, the intervals are wide and the result is rejected.
//
// The logs are cut into segments and resampled to a series. A problem is one regression on that
// series; minimize finds its optimum, and estimateUncertainty its intervals.
package identify
