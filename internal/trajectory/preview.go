package trajectory

import "time"

// Preview writes the reference at each following period into future, and returns the part that is
// known. It returns nil if the reference is constant.
func (g *Guidance) Preview(now, period time.Duration, future [][]float64) [][]float64 {
	isMoving := !g.waypoints.HasEnded(now)
	if !isMoving && !g.Governor.IsActive() {
		return nil
	}
	if last := g.waypoints[len(g.waypoints)-1]; isMoving && !g.waypoints.HasEnded(last.Stamp) {
		// A trajectory that ends in motion is expected to be continued, so its stop is not anticipated.
		future = future[:min(max((last.Stamp-now)/period, 1), time.Duration(len(future)))]
	}
	governor, dt, waypoints := g.Governor, period.Seconds(), g.waypoints[max(g.waypoints.indexAfter(now)-1, 0):]
	var target Point
	for i, state := range future {
		if isMoving || i == 0 {
			stamp := now + time.Duration(i+1)*period
			for len(waypoints) > 1 && waypoints[1].Stamp <= stamp {
				waypoints = waypoints[1:]
			}
			target = waypoints[:min(len(waypoints), 2)].Evaluate(stamp)
		}
		governor.Advance(dt, target)
		reference := governor.Reference()
		PutState(state, reference.Position, reference.Velocity)
	}
	return future
}
