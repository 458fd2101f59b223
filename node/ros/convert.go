package ros

import (
	"fmt"
	"strings"

	"github.com/prodr/prodr/internal/rosparam"
	"github.com/prodr/prodr/msgs"
)

// typeNames is indexed by the constants msgs.Parameter….
var typeNames = []string{
	"nothing", "true or false", "an integer", "a number", "a string",
	"a list of bytes", "a list of booleans", "a list of integers", "a list of numbers", "a list of strings",
}

// convertValue returns given in the expected type. It accepts an integer for a double, a
// scalar for a list of one, and numbers written as text.
func convertValue(name string, given any, expected uint8) (any, error) {
	value := given
	if expected == msgs.ParameterDouble || expected == msgs.ParameterDoubleArray {
		value = widenIntegers(parseNumbers(value))
	}
	switch scalar := value.(type) {
	case float64:
		if expected == msgs.ParameterDoubleArray {
			value = []float64{scalar}
		}
	case string:
		if expected == msgs.ParameterStringArray {
			value = []string{scalar}
		}
	}
	if msgs.ParameterValueOf(value).Type != expected {
		return nil, fmt.Errorf("%s: expected %s, got %s", name, typeNames[expected], typeNames[msgs.ParameterValueOf(given).Type])
	}
	return value, nil
}

// parseNumbers undoes a fault of ros2 param load and set. They type values by YAML 1.1, in
// which 1e-05 and inf are strings, and send a list that holds one as a string or as strings.
func parseNumbers(value any) any {
	text, isText := value.(string)
	if texts, ok := value.([]string); ok {
		text, isText = "["+strings.Join(texts, ",")+"]", true
	}
	if !isText || len(text) > rosparam.MaxFileSize {
		return value
	}
	parsed, err := rosparam.ParseValue(text)
	if err != nil {
		return value
	}
	return parsed
}

func widenIntegers(value any) any {
	switch value := value.(type) {
	case int64:
		return float64(value)
	case []int64:
		numbers := make([]float64, len(value))
		for i, integer := range value {
			numbers[i] = float64(integer)
		}
		return numbers
	}
	return value
}
