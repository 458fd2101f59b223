package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// commandResult is the output and the exit status of a command line.
type commandResult struct {
	stdout, stderr string
	status         int
}

// runCommandLine runs a command line in this process, with the given standard input.
func runCommandLine(stdin string, args ...string) commandResult {
	var stdout, stderr strings.Builder
	status := run(append([]string{}, args...), strings.NewReader(stdin), &stdout, &stderr)
	return commandResult{stdout.String(), stderr.String(), status}
}

// requireSuccess runs a command line that must succeed, and returns its standard output.
func requireSuccess(t testing.TB, stdin string, args ...string) string {
	t.Helper()
	got := runCommandLine(stdin, args...)
	if got.status != 0 {
		t.Fatalf("prodr %q: status %d: %s", args, got.status, got.stderr)
	}
	return got.stdout
}

// assertFailure runs a command line that must fail with a message that contains expected.
func assertFailure(t testing.TB, expected, stdin string, args ...string) {
	t.Helper()
	if got := runCommandLine(stdin, args...); got.status == 0 || !strings.Contains(got.stderr, expected) {
		t.Errorf("prodr %q: status %d and %q, expected a failure that mentions %q", args, got.status, got.stderr, expected)
	}
}

// writeTempFile writes text to a new file of that name and returns its path.
func writeTempFile(t testing.TB, name, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestVersionFlag(t *testing.T) {
	version = "v9.8.7"
	defer func() { version = "" }()
	if got := requireSuccess(t, "", "--version"); got != "prodr version v9.8.7\n" {
		t.Errorf("got %q", got)
	}
}

func TestErrorIsOneLineOnStderr(t *testing.T) {
	got := runCommandLine("", "--no-such-flag")
	if expected := (commandResult{"", "prodr: unknown flag: --no-such-flag (see prodr --help)\n", 1}); got != expected {
		t.Errorf("got %+v, expected %+v", got, expected)
	}
}

func TestEveryCommandHasAnExample(t *testing.T) {
	for _, cmd := range newRoot().Commands() {
		if help := requireSuccess(t, "", cmd.Name(), "--help"); !strings.Contains(help, "Examples:") {
			t.Errorf("the help of %s has no example", cmd.Name())
		}
	}
}
