package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/prodr/prodr/controller"
	"github.com/prodr/prodr/internal/experiment/airframes"
	"github.com/prodr/prodr/sim"
)

// The values of --estimator.
const (
	estimatorMotionCapture = "mocap"
	estimatorGNSS          = "gnss"
)

// rotorLossTime is when --rotor-loss takes effect, in seconds.
const rotorLossTime = 15

// embeddedOptions holds the flags of prodr fly that describe the embedded vehicle.
type embeddedOptions struct {
	airframe, estimator string
	rotorLoss           float64
	noIMU               bool

	model *sim.Model // set by selectModel
}

func (o *embeddedOptions) addFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&o.airframe, "airframe", "", "a built-in vehicle by `NAME`, in place of --params: "+strings.Join(sim.ListModelNames(), ", "))
	flags.StringVar(&o.estimator, "estimator", estimatorMotionCapture, "the odometry's `SOURCE`: mocap, or gnss, which drifts by centimetres")
	flags.Float64Var(&o.rotorLoss, "rotor-loss", 0, fmt.Sprintf("the `FRACTION` of its thrust that one rotor loses at %d s", rotorLossTime))
	flags.BoolVar(&o.noIMU, "no-imu", false, "fly without an accelerometer, and so without INDI")
	cmd.MarkFlagsMutuallyExclusive("airframe", "params")
	registerCompletions(cmd, "airframe", sim.ListModelNames()...)
	registerCompletions(cmd, "estimator", estimatorMotionCapture, estimatorGNSS)
}

func (o *embeddedOptions) getNoise() (sim.Noise, error) {
	noise := sim.MotionCaptureNoise
	if o.noIMU {
		noise.IMU = nil
	}
	switch o.estimator {
	case estimatorMotionCapture:
		return noise, nil
	case estimatorGNSS:
		return noise.WithDrift(), nil
	}
	return noise, fmt.Errorf("--estimator: got %q, expected %s or %s", o.estimator, estimatorMotionCapture, estimatorGNSS)
}

// selectModel chooses the vehicle, from --airframe or from the parameter file, and returns its parameters.
func (o *embeddedOptions) selectModel(paramsPath string) (cfg controller.Config, err error) {
	if !(o.rotorLoss >= 0 && o.rotorLoss <= 1) {
		return cfg, fmt.Errorf("--rotor-loss: got %g, expected 0 to 1", o.rotorLoss)
	}
	if o.airframe != "" {
		if o.model, err = sim.FindModel(o.airframe); err != nil {
			return cfg, fmt.Errorf("--airframe: %w", err)
		}
		return o.model.Config(), nil
	}
	if cfg, err = sim.LoadConfig(paramsPath); err == nil {
		o.model, err = sim.DescribeVehicle(&cfg)
	}
	return cfg, err
}

// isOptIn reports whether a controller flies only if --pilots names it.
func (o *embeddedOptions) isOptIn(name string) bool {
	needsTuning := slices.Contains(sim.CascadeNames, name) && !slices.Contains(sim.Models, o.model)
	return needsTuning || (o.noIMU && needsIMU(name))
}

func needsIMU(name string) bool { return name == sim.INDI || name == sim.SmoothINDI }

// newCascade returns INDI or L1, after a search for its gains if the vehicle is not built in.
func (o *embeddedOptions) newCascade(cmd *cobra.Command, name string, cfg controller.Config) (c sim.Controller, err error) {
	if o.noIMU && needsIMU(name) {
		return nil, errors.New("--no-imu: INDI needs an accelerometer")
	}
	gains, exact := sim.GetTunedGains(name, o.model)
	if !exact {
		cmd.PrintErrf("Tuning %s for this vehicle, which takes a minute or two...\n", sim.Label(name))
		if gains, _, err = airframes.Tune(cmd.Context(), name, o.model, gains); err != nil {
			return nil, err
		}
	}
	return sim.NewCascadeController(name, o.model, cfg, gains)
}

func (o *embeddedOptions) newVehicle(_ context.Context, load bool, _ uint64) (sim.Vehicle, error) {
	return sim.NewQuadrotor(sim.Airframe{Model: o.model, Load: load, Fault: sim.Fault{Time: rotorLossTime, RotorLoss: o.rotorLoss}}), nil
}
