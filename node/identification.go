package node

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/prodr/prodr/controller"
	"github.com/prodr/prodr/internal/outfile"
	"github.com/prodr/prodr/internal/rosparam"
	"github.com/prodr/prodr/msgs"
)

// savedParametersName is the file that ~/save_parameters writes. An existing one is kept, and the new one numbered.
const savedParametersName = "prodr_parameters.yaml"

// actuatorColumns holds the identified actuators, with one entry per input in each field.
type actuatorColumns struct{ gain, lag, delay, gainUncertainty, responseUncertainty, saturation, slewLimit []float64 }

func toActuatorColumns(estimates []controller.ActuatorEstimate) (c actuatorColumns) {
	for _, e := range estimates {
		c.gain, c.lag, c.delay = append(c.gain, e.Gain), append(c.lag, e.Lag), append(c.delay, e.Delay)
		c.gainUncertainty, c.responseUncertainty = append(c.gainUncertainty, e.GainUncertainty), append(c.responseUncertainty, e.ResponseUncertainty)
		c.saturation, c.slewLimit = append(c.saturation, e.Saturation), append(c.slewLimit, e.SlewLimit)
	}
	return c
}

func diagnoseIdentification(c *controlNode, status *controller.Status, r *report) {
	actuators := toActuatorColumns(status.Actuators)
	r.addValue("identified_gain", actuators.gain)
	r.addValue("identified_lag", actuators.lag)
	r.addValue("identified_delay", actuators.delay)
	r.addValue("identified_saturation", actuators.saturation)
	r.addValue("identified_slew_limit", actuators.slewLimit)
	r.addValue("gain_uncertainty", actuators.gainUncertainty)
	r.addValue("response_uncertainty", actuators.responseUncertainty)
	r.addValue("sensor_noise", slices.Clone(c.runner.Controller().GetSensorNoise()))
	r.addValue("identifications", status.Identifications)
	if quadrotor := c.runner.Quadrotor(); quadrotor != nil {
		diagnoseTuning(quadrotor, r)
	}
}

func diagnoseTuning(quadrotor *controller.Quadrotor, r *report) {
	tuning := quadrotor.Tuning()
	r.addValue("stiffness", tuning.Stiffness)
	r.addValue("vertical_stiffness", tuning.VerticalStiffness)
	r.addValue("tuning_lag", tuning.Lag)
	r.addValue("tuning_delay", tuning.Delay)
	r.addValue("drag", tuning.Drag)
	r.addValue("imu_weight", tuning.IMUWeight)
	if quadrotor.IsVelocityRejected() {
		r.addWarning("the odometry's twist contradicts its position, so the velocity is estimated; check twist_frame, and that the twist is set")
	}
}

func (c *controlNode) handleSaveParameters(*msgs.TriggerRequest) msgs.TriggerResponse {
	values := map[string]any{}
	c.executor.run(func() {
		for _, name := range controller.Parameters.Names() {
			if value := c.parameters[name]; value != nil {
				values[name] = value
			}
		}
		actuators := toActuatorColumns(c.runner.Controller().Status().Actuators)
		values["model.gain"], values["model.lag"], values["model.delay"] = actuators.gain, actuators.lag, actuators.delay
	})
	if len(values) == 0 {
		return msgs.TriggerResponse{Message: stoppingMessage}
	}
	path, err := writeParameterFile(filepath.Join(filepath.Dir(c.wiring.Record), savedParametersName), values)
	if err != nil {
		return msgs.TriggerResponse{Message: err.Error()}
	}
	c.log.Infof("saved the parameters to %s", path)
	return msgs.TriggerResponse{Success: true, Message: path}
}

// writeParameterFile checks that the node can start on values, and returns the absolute path of the new file.
func writeParameterFile(path string, values map[string]any) (string, error) {
	cfg, err := controller.Parse(values)
	if err == nil {
		_, err = controller.NewDesign(cfg)
	}
	if err != nil {
		return "", fmt.Errorf("the identified model gives no valid design: %w", err)
	}
	text, err := rosparam.Marshal(values, controller.Parameters.Names(), "Saved by prodr_node, with the identified model.gain, model.lag and model.delay.")
	if err != nil {
		return "", err
	}
	file, err := outfile.CreateUnique(path)
	if err != nil {
		return "", err
	}
	_, err = file.Write(text)
	if err = errors.Join(err, file.Close()); err != nil {
		return "", errors.Join(err, os.Remove(file.Name()))
	}
	return filepath.Abs(file.Name())
}
