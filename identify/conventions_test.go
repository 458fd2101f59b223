package identify

import (
	"math"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/prodr/prodr/flightlog"
	"github.com/prodr/prodr/internal/testutil"
	"github.com/prodr/prodr/sim"
)

// quadrotorFaults are keyed by the message that names them.
var quadrotorFaults = map[string]func(row *flightlog.Row){
	"command's axes differ from the state's: z has an inverted sign": func(row *flightlog.Row) { row.Command[2] *= -1 },
	"command's axes differ from the state's: x has an inverted sign": func(row *flightlog.Row) { row.Command[0] *= -1 },
	"command's axes differ from the state's: x and y are swapped":    func(row *flightlog.Row) { swapHorizontal(row.Command) },
	"rotated by about 60°": func(row *flightlog.Row) {
		sine, cosine := math.Sincos(math.Pi / 3)
		row.Command[0], row.Command[1] = cosine*row.Command[0]-sine*row.Command[1], sine*row.Command[0]+cosine*row.Command[1]
	},
	"x and y are swapped, z has an inverted sign": func(row *flightlog.Row) { // north-east-down
		swapHorizontal(row.Command)
		row.Command[2] *= -1
	},
	"gravity is left in it": func(row *flightlog.Row) { row.Command[2] += 9.81 },
	"velocity's axes differ from the position's: y has an inverted sign": func(row *flightlog.Row) { row.State[4] *= -1 },
	"velocity's axes differ from the position's: x and y are swapped":    func(row *flightlog.Row) { swapHorizontal(row.State[3:]) },
	"velocity differs from the position's derivative": func(row *flightlog.Row) {
		for axis := range 3 {
			row.State[axis] *= 100 // cm
		}
	},
}

func swapHorizontal(vector []float64) { vector[0], vector[1] = vector[1], vector[0] }

func corruptRows(log *flightlog.Log, corrupt func(*flightlog.Row)) *flightlog.Log {
	for k := range log.Rows {
		corrupt(&log.Rows[k])
	}
	return log
}

func TestCheckLogNamesQuadrotorFaults(t *testing.T) {
	for name, stepSize := range map[string]float64{"steps": 1, "hover": 0} {
		t.Run(name, func(t *testing.T) {
			for seed := range *seedCount {
				s := newQuadrotor(seed)
				s.duration, s.stepSizes = 20, []float64{stepSize, stepSize, stepSize, 0, 0, 0}
				requireNoError(t, Model{}.CheckLog(s.run(seed)))
				for expected, corrupt := range quadrotorFaults {
					if name == "hover" && strings.Contains(expected, "rotated") {
						continue // The rotated feedback would be stable too, so a hover cannot show it.
					}
					assertErrorContains(t, Model{}.CheckLog(corruptRows(s.run(seed), corrupt)), expected)
				}
			}
		})
	}
}

func TestFitRefusesInvertedSign(t *testing.T) {
	_, err := Fit(corruptRows(newQuadrotor(3).run(3), func(row *flightlog.Row) { row.Command[2] *= -1 }), 0)
	assertErrorContains(t, err, "z has an inverted sign")
}

func TestCheckLogNamesClockOffset(t *testing.T) {
	s := newQuadrotor(1)
	s.duration = 20
	log := s.run(1)
	const offsetRows = 15
	for k := len(log.Rows) - 1; k >= offsetRows; k-- {
		log.Rows[k].Command = log.Rows[k-offsetRows].Command
	}
	assertErrorContains(t, Model{}.CheckLog(log), "its stamps are late")
}

func TestCheckLogNamesReferenceFault(t *testing.T) {
	log := corruptRows(newQuadrotor(1).run(1), func(row *flightlog.Row) {
		row.State[2], row.Reference[2] = row.State[2]+2, -row.Reference[2]-2
	})
	assertErrorContains(t, Model{}.CheckLog(log), "reference's axes differ from the position's: z has an inverted sign")
}

func TestCheckLogNamesGroundRows(t *testing.T) {
	s := newQuadrotor(1)
	s.duration = 20
	for name, c := range map[string]struct{ thrust, referenceHeight float64 }{
		"motors off": {-9.81, -3}, "PX4 on the ground": {-100, -3}, "disarmed": {0, -3}, "ignoring its reference": {1, 0},
	} {
		t.Run(name, func(t *testing.T) {
			log := s.run(1)
			for k := range 101 {
				row := &log.Rows[k]
				row.State, row.Command = []float64{0, 0, -3, 0, 0, 0.01 * float64(k%3)}, []float64{0, 0, c.thrust}
				row.Reference = []float64{0, 0, c.referenceHeight, 0, 0, 0}
			}
			assertErrorContains(t, Model{}.CheckLog(log), "from 0.0 to 2.0 s are on the ground")
		})
	}
}

func TestCheckLogNamesLinearFaults(t *testing.T) {
	s := newCartPole()
	s.duration = 30
	model := s.discretize()
	requireNoError(t, model.CheckLog(s.run(1)))
	for expected, corrupt := range map[string]func(*flightlog.Row){
		"command u0 has an inverted sign": func(row *flightlog.Row) { row.Command[0] *= -1 },
		"state x3 has an inverted sign":   func(row *flightlog.Row) { row.State[3] *= -1 },
		"states x0 and x1 are swapped":    func(row *flightlog.Row) { swapHorizontal(row.State) },
		"a fraction of the model's":       func(row *flightlog.Row) { row.Command[0] *= 100 },
		"several times the model's":       func(row *flightlog.Row) { row.Command[0] /= 10 },
	} {
		assertErrorContains(t, model.CheckLog(corruptRows(s.run(1), corrupt)), expected)
	}

	model.Output = mat.NewDense(2, 4, []float64{1, 0, 0, 0, 0, 0, 1, 0})
	partial := selectStates(s.run(1), 0, 2)
	requireNoError(t, model.CheckLog(partial))
	assertErrorContains(t, model.CheckLog(corruptRows(partial, func(row *flightlog.Row) { row.Command[0] *= -1 })), "command u0 has an inverted sign")
}

// Short flights in correlated wind are where a wrong hypothesis can fit by chance.
func TestCheckLogAcceptsValidFlights(t *testing.T) {
	testutil.SkipIfShort(t, "fits many flights")
	for seed := range *seedCount {
		for _, windName := range windNames {
			for _, path := range []sim.Path{sim.Hover, sim.Eight} {
				log, _, _ := flyRigidBody(t, sim.PID, windName, path, seed)
				for _, duration := range []float64{60, 25, 12} {
					requireNoError(t, log.Trim(0, duration))
					if err := (Model{}).CheckLog(log); err != nil {
						t.Errorf("seed %d, %s, %+v, %g s: %v", seed, windName, path, duration, err)
					}
				}
			}
		}
	}
}
