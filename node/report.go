package node

import (
	"fmt"
	"strings"

	"github.com/prodr/prodr/msgs"
	"github.com/prodr/prodr/node/ros"
)

// A report is one diagnostic status. It is collected under the mutex and formatted outside it.
type report struct {
	level    msgs.Byte
	message  string
	keys     []string
	values   []any
	warnings []warning
}

type warning struct{ format, text string }

func (r *report) addValue(key string, value any) {
	r.keys, r.values = append(r.keys, key), append(r.values, value)
}

// addWarning raises the level to at least WARN. The warning is also logged, throttled by its format.
func (r *report) addWarning(format string, a ...any) {
	r.warnings = append(r.warnings, warning{format, fmt.Sprintf(format, a...)})
}

func (r *report) addAge(key string, s *ros.Subscription) {
	if age, received := s.Age(); received {
		r.addValue(key, age.Seconds())
	} else {
		r.addValue(key, "never")
	}
}

func (r *report) formatStatus(nodeName string) msgs.DiagnosticStatus {
	status := msgs.DiagnosticStatus{Name: nodeName[1:] + ": controller", HardwareID: nodeName, Level: r.level}
	messages := []string{r.message}
	for _, w := range r.warnings {
		status.Level, messages = max(status.Level, msgs.DiagnosticWarn), append(messages, w.text)
	}
	status.Message = strings.Join(messages, "; ")
	for i, key := range r.keys {
		format := "%v"
		switch r.values[i].(type) {
		case float64, []float64:
			format = "%.4g"
		}
		status.Values = append(status.Values, msgs.KeyValue{Key: key, Value: fmt.Sprintf(format, r.values[i])})
	}
	return status
}
