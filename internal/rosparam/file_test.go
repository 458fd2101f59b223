package rosparam

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
)

const rate50 = ":\n  ros__parameters:\n    rate: 50\n"

func TestParseChoosesASection(t *testing.T) {
	for name, text := range map[string]string{
		"wildcard":     "/**" + rate50,
		"default node": "other:\n  ros__parameters: {rate: 1}\nprodr" + rate50,
		"only section": "/uav1/ctl" + rate50,
		"only pattern": "/*/ctl" + rate50,
		"BOM and CRLF": "\ufeff" + strings.ReplaceAll("/**"+rate50, "\n", "\r\n"),
		"documents":    "---\n---\n/**" + rate50,
	} {
		if got, err := Parse([]byte(text)); err != nil || !reflect.DeepEqual(got, map[string]any{"rate": int64(50)}) {
			t.Errorf("%s: got %v, %v", name, got, err)
		}
	}
}

func TestErrorsNameTheCause(t *testing.T) {
	const head = "/**:\n  ros__parameters:\n    a: "
	for text, expected := range map[string]string{
		"/a/prodr" + rate50 + "/planner" + rate50:                         "nearest key is /a/prodr",
		head + strings.Repeat("{b: ", 40) + "1" + strings.Repeat("}", 40): "at most 32 deep",
		head + strings.Repeat("[", 1<<20):                                 "exceeded max depth",
		head + strings.Repeat("1", MaxFileSize):                           "at most 2 MiB",
		head + "{" + strings.Repeat("k", 300) + ": 1}":                    "at most 255 bytes",
		head + "&x [1]\n    b: [*x, *x]":                                  "line 4: b is a YAML alias",
		head + "[[1, 2], [3, 4]]":                                         "line 3: a nests",
		"rate: 50":                                                        "ros__parameters",
	} {
		path := filepath.Join(t.TempDir(), "a.yaml")
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		if _, err := ReadFile(path); err == nil || !strings.Contains(err.Error(), expected) || !strings.Contains(err.Error(), path) {
			t.Errorf("%.60q: got %v, expected %q", text, err, expected)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add([]byte("/**" + rate50))
	f.Add([]byte("a:\n  b:\n    ros__parameters:\n      m: {x: [1, 2.5], y: !!str 1, z: &z []}\n---\n"))
	f.Fuzz(func(t *testing.T, data []byte) {
		values, _ := Parse(data)
		for name, v := range values {
			switch v.(type) {
			case bool, int64, float64, string, []bool, []int64, []float64, []string:
			default:
				t.Errorf("%s has type %T", name, v)
			}
		}
	})
}

func TestParseAcceptsCommentWithoutSpace(t *testing.T) {
	const text = "/**: # µs\n  ros__parameters:\n    a: [1,# first row\n      2]# second row\n    b: 'x'# quoted\n    c: x,#y\n"
	expected := map[string]any{"a": []int64{1, 2}, "b": "x", "c": "x,#y"}
	for _, text := range []string{text, "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n")} {
		if got, err := Parse([]byte(text)); err != nil || !reflect.DeepEqual(got, expected) {
			t.Errorf("%q: got %v and error %v, expected %v", text, got, err, expected)
		}
	}
	_, err := Parse([]byte("a: [" + strings.Repeat("1,#\n", 8) + "]\n#" + strings.Repeat(" ", MaxFileSize/2)))
	if err == nil || !strings.Contains(err.Error(), "comment without preceding whitespace") {
		t.Errorf("got error %v beyond maxReparsedBytes, expected one that names the comment", err)
	}
}

func TestParseNamesInvisibleWhitespace(t *testing.T) {
	for _, line := range []string{"\trate: 50.0", "    rate:\u00a050.0\n    learner: none"} {
		if _, err := Parse([]byte("/**:\n  ros__parameters:\n" + line + "\n")); err == nil || !strings.Contains(err.Error(), "line 3 has a tab or a no-break space") {
			t.Errorf("%q: got %v", line, err)
		}
	}
}
