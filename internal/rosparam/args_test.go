package rosparam

import (
	"encoding/json"
	"fmt"
	"os"
	"reflect"
	"strconv"
	"strings"
	"testing"
)

func readCases[T any](t *testing.T, path string) []T {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	var file struct{ Cases []T }
	if err := json.Unmarshal(data, &file); err != nil || len(file.Cases) == 0 {
		t.Fatalf("%s: %d cases, %v", path, len(file.Cases), err)
	}
	return file.Cases
}

type typedValue struct {
	Type  string
	Value json.RawMessage
}

// formatValue prints a reference value as %T %v prints ours.
func (v typedValue) formatValue(t *testing.T) string {
	targets := map[string]any{
		"bool": new(bool), "integer": new(int64), "string": new(string),
		"bool_array": new([]bool), "integer_array": new([]int64), "string_array": new([]string),
	}
	if target, ok := targets[v.Type]; ok {
		if err := json.Unmarshal(v.Value, target); err != nil {
			t.Fatal(err)
		}
		return formatValue(reflect.ValueOf(target).Elem().Interface())
	}
	var numbers []float64
	for _, field := range strings.FieldsFunc(string(v.Value), func(r rune) bool { return strings.ContainsRune(`[]", `, r) }) {
		f, err := strconv.ParseFloat(field, 64)
		if err != nil {
			t.Fatal(err)
		}
		numbers = append(numbers, f)
	}
	if v.Type == "double" {
		return formatValue(numbers[0])
	}
	return formatValue(numbers)
}

func formatValue(v any) string { return fmt.Sprintf("%T %v", v, v) }

func parseNodeParameters(argv []string) (node string, values map[string]any, err error) {
	args, err := ParseArgs(argv)
	if err != nil {
		return "", nil, err
	}
	names, err := args.Names("prodr", "/")
	if err != nil {
		return "", nil, err
	}
	overrides, err := args.Parameters(names.FullName())
	return names.FullName(), overrides.Values, err
}

func TestParametersAgreeWithRCL(t *testing.T) {
	// The differences that the package's comment lists; nil means refused.
	differences := map[string]map[string]any{
		"mixed_int_float_array":   {"a": []float64{1, 2.5}},
		"mixed_float_int_array":   {"a": []float64{1.5, 0}},
		"p_mixed_array":           {"a": []float64{1, 2}},
		"later_file_changes_type": {"a": 2.5, "b": int64(2)},
		"array_of_maps":           nil,
	}
	for _, c := range readCases[struct {
		Name, Node string
		Argv       []string
		Files      map[string]string
		Params     map[string]typedValue
		Jazzy      map[string]typedValue `json:"params_jazzy"`
		Rejected   bool
	}](t, "testdata/params.json") {
		t.Run(c.Name, func(t *testing.T) {
			t.Chdir(t.TempDir())
			for path, text := range c.Files {
				if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
					t.Fatal(err)
				}
			}
			node, values, err := parseNodeParameters(c.Argv)
			if expected, differs := differences[c.Name]; differs {
				if !reflect.DeepEqual(values, expected) {
					t.Fatalf("got %v (%v), expected %v", values, err, expected)
				}
				return
			}
			if (err != nil) != c.Rejected || node != c.Node {
				t.Fatalf("node %q, error %v; expected %q, rejected %v", node, err, c.Node, c.Rejected)
			}
			if c.Jazzy != nil {
				c.Params = c.Jazzy
			}
			got, expected := map[string]string{}, map[string]string{}
			for name, v := range values {
				got[name] = formatValue(v)
			}
			for name, v := range c.Params {
				if v.Type != "not_set" {
					expected[name] = v.formatValue(t)
				}
			}
			if !reflect.DeepEqual(got, expected) {
				t.Errorf("got %v\nwant %v", got, expected)
			}
		})
	}
}

func TestNamesAgreeWithRCL(t *testing.T) {
	type nameCase struct {
		NodeName                              string `json:"node_name"`
		Namespace, Kind, Name, Node, Resolved string
		Argv                                  []string
		Rejected                              bool
	}
	resolve := func(c nameCase) (node, resolved string, err error) {
		args, err := ParseArgs(c.Argv)
		if err != nil {
			return "", "", err
		}
		names, err := args.Names(c.NodeName, c.Namespace)
		if err != nil {
			return "", "", err
		}
		resolved, err = map[string]func(string) (string, error){"topic": names.Topic, "service": names.Service}[c.Kind](c.Name)
		return names.FullName(), resolved, err
	}
	for _, c := range readCases[nameCase](t, "testdata/names.json") {
		node, resolved, err := resolve(c)
		if (err != nil) != c.Rejected || err == nil && (node != c.Node || resolved != c.Resolved) {
			t.Errorf("%+v: got %q, %q, %v", c, node, resolved, err)
		}
	}
}

func TestLoggingArguments(t *testing.T) {
	args, err := ParseArgs(strings.Fields("--help --ros-args --log-level WARN --log-level uav1:=debug --disable-rosout-logs -- x"))
	if err != nil {
		t.Fatal(err)
	}
	got := fmt.Sprintln(args.LogLevel("uav1.ctl"), args.LogLevel("ctl"), args.RosoutLogs, args.StdoutLogs, args.Rest)
	if expected := "debug warn false true [--help x]\n"; got != expected {
		t.Errorf("got %q, expected %q", got, expected)
	}
}
