package node

import (
	"fmt"
	"maps"
	"reflect"
	"strings"

	"github.com/prodr/prodr/controller"
	"github.com/prodr/prodr/msgs"
	"github.com/prodr/prodr/node/ros"
)

const stoppingMessage = "the node is stopping"

func (c *controlNode) handleEnable(request *msgs.SetBoolRequest) msgs.SetBoolResponse {
	if c.shadow != nil {
		return msgs.SetBoolResponse{Message: "in shadow mode the node flies nothing"}
	}
	response := msgs.SetBoolResponse{Message: stoppingMessage}
	c.executor.run(func() {
		c.runner.Controller().Enable(request.Data)
		response = msgs.SetBoolResponse{Success: true, Message: "learning is disabled; plain LQR is in charge"}
		if request.Data {
			response.Message = "learning is enabled"
		}
	})
	return response
}

func (c *controlNode) handleReset(*msgs.TriggerRequest) msgs.TriggerResponse {
	var cfg controller.Config
	c.executor.run(func() {
		c.runner.Controller().Reset()
		cfg = c.runner.Controller().Design().Config
	})
	if c.shadow != nil {
		if err := c.shadow.restartComparison(cfg); err != nil {
			return msgs.TriggerResponse{Message: err.Error()}
		}
	}
	const message = "the learned state is cleared"
	c.log.Infof("reset: %s", message)
	return msgs.TriggerResponse{Success: true, Message: message}
}

// buildParameterTable lists the controller's parameters for this kind of model, with
// their values in cfg.
func buildParameterTable(cfg controller.Config) (table []ros.Parameter) {
	for _, p := range controller.Parameters {
		if !p.Applies(cfg) {
			continue
		}
		value := p.Get(cfg)
		row := ros.Parameter{Name: p.Name, Description: p.Description, ReadOnly: p.ReadOnly, Type: msgs.ParameterValueOf(value).Type}
		// An empty list stays unset, since rclcpp cannot load one from a dumped file.
		if v := reflect.ValueOf(value); v.Kind() != reflect.Slice || v.Len() > 0 {
			row.Default = value
		}
		if p.Choices != nil {
			row.Constraints = "one of " + strings.Join(p.Choices, ", ")
		} else if p.Range != nil {
			row.Constraints = fmt.Sprintf("from %g to %g", p.Range.Min, p.Range.Max)
		}
		table = append(table, row)
	}
	return table
}

// applyParameters designs the new controller outside the mutex, while the old one keeps running.
func (c *controlNode) applyParameters(values map[string]any) error {
	cfg, err := controller.Parse(values)
	if err != nil {
		return err
	}
	plan, err := controller.NewPlan(cfg)
	if err != nil {
		return err
	}
	if c.shadow != nil {
		if err := c.shadow.restartComparison(cfg); err != nil {
			return err
		}
	}
	c.executor.run(func() {
		if err = c.runner.Controller().Apply(plan); err == nil {
			c.parameters = maps.Clone(values)
		}
	})
	return err
}
