package rosparam

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// Args is a parsed ROS 2 command line.
type Args struct {
	Rest       []string // the arguments that are not ROS's, in order
	Enclave    string   // -e; "/" unless given
	RosoutLogs bool     // whether to log to /rosout
	StdoutLogs bool     // whether to log to the console

	rules     []rule
	levels    map[string]string // by logger; "" holds the default
	overrides sections
	files     []file
}

type file struct {
	path     string
	sections *sections
}

var overrideRule = regexp.MustCompile(`(?s)^(?:(` + token + `):)?([A-Za-z_][\w./]*):=(.*)$`)

// ParseArgs parses a command line without the program's name, and reads the
// parameter files that it names.
func ParseArgs(argv []string) (*Args, error) {
	a := &Args{Enclave: "/", RosoutLogs: true, StdoutLogs: true, levels: map[string]string{"": "info"}}
	optionHandlers := map[string]func(string) error{
		"-r": a.addRule, "--remap": a.addRule,
		"-p": a.addOverride, "--param": a.addOverride,
		"-e": a.setEnclave, "--enclave": a.setEnclave,
		"--params-file":     a.addFile,
		"--log-level":       a.addLevel,
		"--log-config-file": ignoreOption, // both configure rcl's own log files
		"--log-file-name":   ignoreOption,
	}
	inROS := false
	for i := 0; i < len(argv); i++ {
		switch arg := argv[i]; {
		case arg == "--ros-args":
			inROS = true
		case !inROS:
			if a.addRule(arg) != nil { // a bare from:=to is the old way to remap
				a.Rest = append(a.Rest, arg)
			}
		case arg == "--":
			inROS = false
		case arg == "--enable-rosout-logs", arg == "--disable-rosout-logs":
			a.RosoutLogs = strings.HasPrefix(arg, "--enable")
		case arg == "--enable-stdout-logs", arg == "--disable-stdout-logs":
			a.StdoutLogs = strings.HasPrefix(arg, "--enable")
		case arg == "--enable-external-lib-logs", arg == "--disable-external-lib-logs":
		case optionHandlers[arg] == nil:
			return nil, fmt.Errorf("unknown ROS argument %q; the nearest is %s", arg, Nearest(arg, slices.Sorted(maps.Keys(optionHandlers))))
		case i+1 == len(argv):
			return nil, fmt.Errorf("%s needs a value", arg)
		default:
			i++
			if err := optionHandlers[arg](argv[i]); err != nil {
				return nil, fmt.Errorf("%s %.200s: %w", arg, argv[i], err)
			}
		}
	}
	return a, nil
}

func ignoreOption(string) error { return nil }

func (a *Args) setEnclave(name string) error {
	if name != "/" && !fullName.MatchString(name) {
		return errors.New("expected an absolute name such as /robot")
	}
	a.Enclave = name
	return nil
}

func (a *Args) addLevel(text string) error {
	logger, level, named := strings.Cut(text, ":=")
	if !named {
		logger, level = "", text
	}
	level = strings.ToLower(level)
	if !slices.Contains([]string{"debug", "info", "warn", "error", "fatal"}, level) {
		return errors.New("expected debug, info, warn, error or fatal")
	}
	a.levels[logger] = level
	return nil
}

// LogLevel returns debug, info, warn, error or fatal for a dotted logger name.
// A logger without a level of its own takes its parent's.
func (a *Args) LogLevel(logger string) string {
	for a.levels[logger] == "" {
		parent, _, nested := strings.CutLast(logger, ".")
		if !nested {
			parent = ""
		}
		logger = parent
	}
	return a.levels[logger]
}

func (a *Args) addOverride(text string) error {
	m := overrideRule.FindStringSubmatch(text)
	if m == nil {
		return errors.New("expected name:=value")
	}
	v, err := ParseValue(m[3])
	if err != nil {
		return fmt.Errorf("%s %w", m[2], err)
	}
	key := "/**"
	if m[1] != "" {
		key = "/" + m[1]
	}
	a.overrides.getOrAdd(key)[m[2]] = v
	return nil
}

func (a *Args) addFile(path string) error {
	data, err := readLimited(path)
	if err != nil {
		return err
	}
	s, err := parseSections(data)
	if err != nil {
		return err
	}
	a.files = append(a.files, file{path, s})
	for _, sec := range s.list {
		maps.Copy(a.overrides.getOrAdd(sec.key), sec.values)
	}
	return nil
}

// Parameters returns what the files and -p give to the node with this full name.
// A file that has sections, but none for the node, is an error.
func (a *Args) Parameters(node string) (Overrides, error) {
	for _, f := range a.files {
		if err := f.sections.check(node); err != nil {
			return Overrides{}, fmt.Errorf("%s: %w", f.path, err)
		}
	}
	overrides, _ := a.overrides.merge(node)
	return overrides, nil
}
