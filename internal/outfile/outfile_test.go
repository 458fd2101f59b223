package outfile

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/prodr/prodr/internal/testutil"
)

func newRenderer(s string, result error) func(io.Writer) error {
	return func(w io.Writer) error {
		_, err := io.WriteString(w, s)
		return errors.Join(err, result)
	}
}

var requireNoError = testutil.RequireNoError

func assertContent(t *testing.T, path, expected string) {
	t.Helper()
	if got, err := os.ReadFile(path); err != nil || string(got) != expected {
		t.Errorf("%s holds %q (%v), expected %q", path, got, err, expected)
	}
}

func TestWriteFailureKeepsPreviousFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "out")
	requireNoError(t, Write(path, newRenderer("old", nil)))
	if err := Write(path, newRenderer("half of the n", io.ErrShortWrite)); !errors.Is(err, io.ErrShortWrite) {
		t.Errorf("got %v", err)
	}
	assertContent(t, path, "old")
	if entries, _ := os.ReadDir(filepath.Dir(path)); len(entries) != 1 {
		t.Errorf("the directory holds %v", entries)
	}
}

func TestWriteFollowsSymlink(t *testing.T) {
	target, link := filepath.Join(t.TempDir(), "target"), filepath.Join(t.TempDir(), "link")
	requireNoError(t, Write(target, newRenderer("old", nil)))
	requireNoError(t, os.Symlink(target, link))
	requireNoError(t, Write(link, newRenderer("new", nil)))
	assertContent(t, target, "new")
}

func TestCheckErrorCause(t *testing.T) {
	directory := t.TempDir()
	input := filepath.Join(directory, "in")
	requireNoError(t, Write(input, newRenderer("data", nil)))
	for path, expected := range map[string]string{
		directory:                          "it is a directory",
		filepath.Join(directory, "a", "b"): "there is no directory",
		directory + "/./in":                "it is also an input",
	} {
		if err := Check(path, "", input); err == nil || !strings.Contains(err.Error(), expected) {
			t.Errorf("%s: got %v, expected %q", path, err, expected)
		}
	}
}
