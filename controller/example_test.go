package controller_test

import (
	"fmt"
	"log"
	"math"
	"time"

	"gonum.org/v1/gonum/num/quat"
	"gonum.org/v1/gonum/spatial/r3"

	"github.com/prodr/prodr/controller"
)

// One axis of a vehicle is pushed by a steady wind of 2 m/s².
func Example() {
	for _, learner := range []string{controller.None, controller.Fast} {
		c, err := controller.New(controller.Config{
			Rate: 50, Learner: learner,
			Model:  controller.Model{A: []float64{1, 0.02, 0, 1}, B: []float64{0.0002, 0.02}},
			Cost:   controller.Cost{State: []float64{16, 2}, Input: []float64{1}},
			Limits: controller.Limits{Min: []float64{-6}, Max: []float64{6}},
		})
		if err != nil {
			log.Fatal(err)
		}
		x := []float64{0, 0}
		for range 500 {
			a := c.Step(controller.Input{State: x})[0] + 2
			x[0], x[1] = x[0]+0.02*x[1]+0.0002*a, x[1]+0.02*a
		}
		fmt.Printf("%s: %.0f mm off\n", learner, 1000*math.Abs(x[0]))
	}
	// Output:
	// none: 516 mm off
	// fast: 0 mm off
}

func ExampleQuadrotor() {
	cfg, err := controller.Load("../config/quadrotor.yaml")
	if err != nil {
		log.Fatal(err)
	}
	q, err := controller.NewQuadrotor(cfg)
	if err != nil {
		log.Fatal(err)
	}
	q.SetPose(r3.Vec{Z: 2}, 0)
	command, _ := q.Update(controller.Odometry{Stamp: time.Second, Position: r3.Vec{Z: 2}, Orientation: quat.Number{Real: 1}})
	fmt.Printf("%v, rotors at %.0f rad/s\n", q.Mode(), command.Rotors)
	// Output: learning, rotors at [700 700 700 700] rad/s
}
