// Package param is a table of parameters, from which parsing, validation, defaults, the
// node's parameter services and the reference page are all derived.
package param

import (
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"

	"github.com/prodr/prodr/internal/linalg"
)

// Config is a struct that parameters are stored in.
type Config interface {
	// ModelKind selects the parameters that apply: see [Parameter.Kind].
	ModelKind() string
}

// Parameter is one row of a [Table].
type Parameter[C Config] struct {
	Name        string
	Description string
	Kind        string   // the Model.Kind that it belongs to; empty for both
	Default     any      // of the field's type; nil for its zero value
	Range       *Range   // of a number, or of each number in a list
	Choices     []string // of a string
	Required    bool
	ReadOnly    bool // cannot be changed in flight

	DefaultByKind map[string]any // where it differs from Default
	Length        int            // of a list, if it is fixed
	Field         func(*C) any   // a pointer to bool, int, float64, string, []float64 or []string
}

// Range is a closed interval.
type Range struct{ Min, Max float64 }

// Applies reports whether the parameter has a meaning for cfg's kind of model.
func (p Parameter[C]) Applies(cfg C) bool {
	return p.Kind == "" || p.Kind == cfg.ModelKind()
}

// Get returns the parameter's value in cfg as ROS types it: a bool, int64,
// float64, string, []float64 or []string.
func (p Parameter[C]) Get(cfg C) any {
	value := p.getField(&cfg).Interface()
	if n, ok := value.(int); ok {
		return int64(n)
	}
	return value
}

// Type names the parameter's type for people.
func (p Parameter[C]) Type() string {
	switch p.Field(new(C)).(type) {
	case *bool:
		return "true or false"
	case *int:
		return "a whole number"
	case *float64:
		return "a number"
	case *string:
		return "text"
	case *[]string:
		return "a list of text"
	default:
		return "a list of numbers"
	}
}

func (p Parameter[C]) getField(cfg *C) reflect.Value { return reflect.ValueOf(p.Field(cfg)).Elem() }

// set stores a ROS-typed value. Integers pass for doubles, and a lone number
// for a list of one.
func (p Parameter[C]) set(cfg *C, value any) error {
	converted := value
	numbers, isNumeric := asNumbers(value)
	isScalar := isNumeric && reflect.TypeOf(value).Kind() != reflect.Slice
	switch p.Field(cfg).(type) {
	case *[]float64:
		if isNumeric {
			converted = numbers
		}
	case *float64:
		if isScalar {
			converted = numbers[0]
		}
	case *int:
		if isScalar && numbers[0] == math.Trunc(numbers[0]) && math.Abs(numbers[0]) < 1<<31 {
			converted = int(numbers[0])
		}
	case *string:
		if text, ok := value.(string); ok && p.Choices != nil {
			converted = strings.ToLower(text)
		}
	}
	field := p.getField(cfg)
	if reflect.TypeOf(converted) != field.Type() {
		return fmt.Errorf("%s: got %s, expected %s", p.Name, formatValue(value), p.Type())
	}
	field.Set(reflect.ValueOf(converted))
	return p.check(cfg)
}

func asNumbers(value any) ([]float64, bool) {
	switch v := value.(type) {
	case float64:
		return []float64{v}, true
	case int64:
		return []float64{float64(v)}, true
	case int:
		return []float64{float64(v)}, true
	case []float64:
		return slices.Clone(v), true
	case []int64:
		numbers := make([]float64, len(v))
		for i, n := range v {
			numbers[i] = float64(n)
		}
		return numbers, true
	}
	return nil, false
}

// check tests the value in cfg against the row's choices, range and length.
func (p Parameter[C]) check(cfg *C) error {
	value := p.getField(cfg).Interface()
	if text, ok := value.(string); ok && p.Choices != nil && !slices.Contains(p.Choices, text) {
		return fmt.Errorf("%s: got %s, expected one of %s", p.Name, formatValue(text), strings.Join(p.Choices, ", "))
	}
	numbers, _ := asNumbers(value)
	if p.Length > 0 && len(numbers) != p.Length {
		return fmt.Errorf("%s: got %d numbers, expected %d", p.Name, len(numbers), p.Length)
	}
	for _, x := range numbers {
		if !linalg.IsFinite(x) {
			return fmt.Errorf("%s: got %g, expected a finite number", p.Name, x)
		}
		if p.Range != nil && (x < p.Range.Min || x > p.Range.Max) {
			return fmt.Errorf("%s: got %g, expected %g to %g", p.Name, x, p.Range.Min, p.Range.Max)
		}
	}
	return nil
}

// complete fills in the row's default if cfg leaves it unset, and checks it.
func (p Parameter[C]) complete(cfg *C) error {
	field := p.getField(cfg)
	unset := field.IsZero() || (field.Kind() == reflect.Slice && field.Len() == 0)
	switch {
	case !p.Applies(*cfg):
		if unset {
			return nil
		}
		return fmt.Errorf("%s: belongs to model.kind %s, and this model is %s", p.Name, p.Kind, (*cfg).ModelKind())
	case !unset:
		return p.check(cfg)
	case p.Required:
		return fmt.Errorf("%s: missing, expected %s. %s", p.Name, p.Type(), p.Description)
	case p.DefaultByKind[(*cfg).ModelKind()] != nil:
		return p.set(cfg, p.DefaultByKind[(*cfg).ModelKind()])
	case p.Default != nil:
		return p.set(cfg, p.Default)
	}
	return nil
}

// formatValue quotes a user's value in a message, cut to a readable length.
func formatValue(value any) string {
	if text, ok := value.(string); ok {
		return fmt.Sprintf("%.60q", text)
	}
	return fmt.Sprintf("%.60s", fmt.Sprint(value))
}
