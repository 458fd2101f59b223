package stress

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"time"

	"gonum.org/v1/gonum/spatial/r3"

	"github.com/prodr/prodr/controller"
	"github.com/prodr/prodr/sim"
)

// The schedule of a mission, in seconds.
const (
	armTime     = 0.5
	takeOffTime = 2
	taskTime    = 5.5
	returnTime  = 12.5
	landTime    = 14
	// MaxMissionTime is when a vehicle must have landed and disarmed.
	MaxMissionTime = 40

	taskHeight = 2 // m
)

// A scenario is all that a mission's seed decides before it starts.
type scenario struct {
	output       string
	wind, task   string
	airframe     sim.Airframe
	surroundings sim.Surroundings
	goal         r3.Vec  // of the task "goal", from the take-off point
	delay        float64 // s, of the commands
	samplePeriod time.Duration
	drift        r3.Vec // m/s, of the estimate before the take-off
}

// drawScenario alternates between the outputs if cfg describes the rotors.
func drawScenario(cfg *controller.Config, seed uint64, f *faultSource) scenario {
	s := scenario{output: controller.OutputAcceleration, goal: r3.Vec{X: 3, Y: 1, Z: taskHeight + 1}}
	maxDelay, maxTicksPerSample := 0.1, 10
	if cfg.Wiring.Output == controller.OutputRotorSpeeds && seed%2 == 0 {
		s.output, maxDelay, maxTicksPerSample = controller.OutputRotorSpeeds, 0.012, 5
	}
	s.wind, s.task = drawTask(seed)
	s.airframe = sim.Airframe{MassError: f.drawSize(mass, -0.3, 0.3), ThrustError: f.drawSize(thrust, -0.3, 0.3)}
	s.delay = f.drawSize(delay, 0, maxDelay)
	if f.drawEvent(slowOdometry, 0.25) {
		s.samplePeriod = time.Duration(2+f.random[slowOdometry].IntN(maxTicksPerSample-1)) * sim.Stamp(sim.Tick)
	}
	if f.drawEvent(drift, 0.5) {
		s.drift = r3.Vec{X: f.drawSize(drift, -0.1, 0.1), Y: f.drawSize(drift, -0.1, 0.1), Z: f.drawSize(drift, -0.1, 0.1)}
	}
	if f.drawEvent(wall, 0.2) {
		s.task, s.surroundings.WallX = "goal", f.drawSize(wall, 1.5, 2.9)
	} else if f.drawEvent(tether, 0.25) {
		s.task, s.goal, s.surroundings.TetherLength = "goal", r3.Vec{Z: taskHeight + 1.5}, f.drawSize(tether, 2.6, 3.48)
	}
	if f.drawEvent(payload, 0.25) {
		s.airframe.Fault = sim.Fault{Time: f.drawSize(payload, taskTime, returnTime), Payload: -f.drawSize(payload, 0.1, 0.45) * (1 + s.airframe.MassError)}
	}
	return s
}

// drawTask returns a wind and a trajectory, as prodr fly takes them.
func drawTask(seed uint64) (windName, path string) {
	const stream = 9
	random := rand.New(rand.NewPCG(seed, stream))
	direction, speed, frequency := random.IntN(360), 1+random.IntN(8), 0.2+0.8*random.Float64()
	winds := []string{
		"calm", "regimes",
		fmt.Sprintf("steady:speed=%d,direction=%d", speed, direction),
		fmt.Sprintf("turbulence:speed=%d,direction=%d", speed, direction),
		fmt.Sprintf("gust:frequency=%.2f,direction=%d", frequency, direction),
	}
	return winds[random.IntN(len(winds))], []string{"hover", "eight"}[random.IntN(2)]
}

func (s *scenario) String() string {
	parts := []string{s.output, fmt.Sprintf("mass %+.0f%%, thrust %+.0f%%, delay %.0f ms", 100*s.airframe.MassError, 100*s.airframe.ThrustError, 1000*s.delay)}
	addPart := func(present bool, format string, a ...any) {
		if present {
			parts = append(parts, fmt.Sprintf(format, a...))
		}
	}
	fault := s.airframe.Fault
	addPart(s.samplePeriod > 0, "odometry at %.0f Hz", 1/s.samplePeriod.Seconds())
	addPart(s.surroundings.WallX != 0, "wall at %.1f m", s.surroundings.WallX)
	addPart(s.surroundings.TetherLength != 0, "tether of %.1f m", s.surroundings.TetherLength)
	addPart(fault.Payload != 0, "%.0f%% of the mass dropped at %.1f s", -100*fault.Payload/(1+s.airframe.MassError), fault.Time)
	return strings.Join(append(parts, s.task, "wind "+s.wind), ", ")
}
