package prodr_test

import (
	"fmt"
	"log"
	"math"

	"github.com/prodr/prodr/prodr"
	"gonum.org/v1/gonum/mat"
)

// Predict a sinusoid one step ahead from its last two samples, with each target
// arriving three rounds late.
func Example() {
	const delay = 3
	cfg := prodr.Config{
		Dx:      1,
		Sigma:   mat.NewDense(1, 1, []float64{1}),
		SafeSet: prodr.SafeSet{Memory: 2, Radius: 2, Decay: 0.9},
		Window:  delay + 1,
	}
	learner, err := prodr.NewPaper(cfg, prodr.PaperOptions{})
	if err != nil {
		log.Fatal(err)
	}
	p, err := prodr.New(cfg, learner)
	if err != nil {
		log.Fatal(err)
	}
	sinusoid := func(t int) []float64 { return []float64{math.Sin(float64(t))} }
	q := make([]float64, 1)
	const rounds = 2000
	for t := range rounds {
		p.Observe(sinusoid(t - 1))
		round := p.Play(q)
		p.Feedback(round-delay, sinusoid(t-delay))
	}
	fmt.Printf("predicted %.2f, true %.2f\n", q[0], sinusoid(rounds - 1)[0])
	// Output: predicted 0.81, true 0.81
}

func ExampleMetric_Project() {
	metric, err := prodr.NewMetric(mat.NewDiagDense(2, []float64{1, 1}))
	if err != nil {
		log.Fatal(err)
	}
	played, gradient := make([]float64, 2), make([]float64, 2)
	barrier := metric.Project(played, gradient, []float64{5, 6}, 5)
	fmt.Printf("played %.0f, barrier %.0f\n", played, barrier)
	// Output: played [3 4], barrier 2
}

func ExampleHistory_Policy() {
	history, err := prodr.NewHistory(1, prodr.SafeSet{Memory: 2, Radius: 1, Decay: 0.5})
	if err != nil {
		log.Fatal(err)
	}
	history.Push([]float64{-4})
	history.Push([]float64{2})
	policy := history.Policy([]float64{2})
	fmt.Println("radius", history.Radius(), "policy", policy[0].At(0, 0), policy[1].At(0, 0))
	// Output: radius 4 policy 0.5 -0.25
}
