package controller

import "github.com/prodr/prodr/internal/trajectory"

// newApproach bounds the command that a position error may demand.
func newApproach(d *Design) *trajectory.Approach {
	low, high, bounds := d.Limiter.Low, d.Limiter.High, make([]float64, d.Inputs)
	if d.Config.Model.Kind != KindQuadrotor {
		for j := range bounds {
			bounds[j] = d.Limiter.HalfRange[j] + max(-low[j], high[j])
		}
		return trajectory.NewApproach(d.Problem.Plant.A, d.Stiffness, bounds, nil)
	}
	copy(bounds, high)
	return trajectory.NewApproach(d.Problem.Plant.A, d.Stiffness, bounds, []trajectory.ApproachGroup{
		{Inputs: []int{0, 1}, States: []int{0, 1}}, {Inputs: []int{2}, States: []int{2}, DescentFactor: high[2] / -low[2]},
	})
}
