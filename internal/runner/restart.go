package runner

import "github.com/prodr/prodr/controller"

// Restart replaces the controller by a new one with the same parameters, as a restart of the
// process would: it has no state, no reference and nothing learned, and publishes nothing until a
// state arrives. The sink, the link, the recorder and whether learning is enabled carry over,
// and a vehicle in flight stays armed.
func (r *Runner) Restart() error {
	inFlight := r.quadrotor != nil && r.quadrotor.Phase() != controller.PhaseDisarmed && r.quadrotor.Phase() != controller.PhaseLanded
	restarted, err := newRunner(r.controller.Design().Config, r.options, inFlight)
	if err != nil {
		return err
	}
	restarted.sink, restarted.recorder = r.sink, r.recorder
	restarted.controller.Enable(r.controller.Enabled())
	if r.link != nil {
		restarted.SetLink(r.link)
	}
	*r = *restarted
	return nil
}
