//go:build cgo

package node

import (
	"fmt"
	"testing"

	"github.com/prodr/prodr/internal/testutil"
	"github.com/prodr/prodr/msgs"
	"github.com/prodr/prodr/node/ros"
	"github.com/prodr/prodr/sim"
	"github.com/prodr/prodr/sim/wind"
)

// publishingController is a controller whose states and rotor speeds are published as it flies.
type publishingController struct {
	sim.Controller
	onState  func(t float64, measured sim.State, updated bool)
	onRotors func([]float64)
}

func (o publishingController) UpdatePosition(t float64, measured sim.State, path sim.Path) sim.Command {
	command := o.Controller.UpdatePosition(t, measured, path)
	o.onState(t, measured, command.Updated)
	return command
}

func (o publishingController) UpdateAttitude(command sim.Command, measured sim.State) []float64 {
	speeds := o.Controller.UpdateAttitude(command, measured)
	o.onRotors(speeds)
	return speeds
}

func TestShadowOfRotorSpeedsPredictsARealFlight(t *testing.T) {
	testutil.SkipIfShort(t, "exchanges thousands of messages")
	t.Parallel()
	cfg, err := sim.LoadConfig("")
	requireNoError(t, err)
	newController := func(name string) sim.Controller {
		p, err := sim.NewController(name, cfg)
		requireNoError(t, err)
		return p
	}
	fly := func(p sim.Controller) sim.Score {
		flight := sim.Flight{Wind: wind.Dryden(4), Noise: sim.DefaultNoise, Seed: 1, Duration: 60}
		score, err := flight.Fly(t.Context(), sim.NewQuadrotor(sim.Airframe{}), p)
		requireNoError(t, err)
		return score
	}

	r := newFixture(t, presetArgs+"-p shadow:=true")
	states, speeds := ros.NewPublisher[msgs.Odometry](r.user, "state", ros.Reliable), ros.NewPublisher[msgs.Actuators](r.user, "command", ros.Reliable)
	reference := ros.NewPublisher[msgs.PoseStamped](r.user, "reference", ros.Reliable)
	stepped := newMessageQueue[msgs.Float64MultiArray](t, r.user, "prodr/residual")
	r.start()
	reference.Publish(&msgs.PoseStamped{Pose: msgs.Pose{Position: msgs.Point{Z: sim.Hover.Height}}})
	steps := 0
	flown := fly(publishingController{newController(sim.PID), func(now float64, measured sim.State, updated bool) {
		if updated && now >= sim.TakeOff {
			states.Publish(toOdometryMessage(measured.Odometry(now)))
			stepped.receiveNext(t)
			steps++
		}
	}, func(rotors []float64) { speeds.Publish(&msgs.Actuators{Velocity: rotors}) }})

	actual := fly(newController(sim.ProDR))
	d := r.waitForValues(fmt.Sprint("steps=", steps))
	for key, expected := range map[string]float64{
		"shadow_flown_rms_error": flown.RMSError, "shadow_flown_roughness": flown.Roughness,
		"shadow_prodr_rms_error": actual.RMSError, "shadow_prodr_roughness": actual.Roughness,
	} {
		got := d.getNumber(key)
		if t.Logf("%s: %.3g, and %.3g in flight", key, got, expected); got < expected/2 || got > 2*expected {
			t.Errorf("%s is out by more than a factor of two", key)
		}
	}
}
