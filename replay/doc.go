// Package replay predicts how ProDR would have flown a flight that another controller flew, from
// a log or live.
//
// The disturbance is the model's residual, w[t] = x[t+1] − A x[t] − B u[t]. Another command û
// against the same w moves the state by δ, where δ[t+1] = A δ[t] + B (û[t] − u[t]). The [Engine]
// therefore simulates only δ and gives ProDR x + δ: the same disturbance and the same sensor noise.
// A multirotor is flown by the whole [controller.Quadrotor], self-tuning included, on a simulated attitude.
//
// [Predict] replays a log after checking that the model explains it, and repeats the replay over
// the model's uncertainty.
package replay
