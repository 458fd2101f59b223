// Package outfile writes output files atomically.
package outfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2/maybe"
)

// Write collects in memory what render writes, then replaces path atomically. If render fails, or the
// process dies, the previous file is unchanged. A symbolic link is followed, and a device or a named
// pipe is written to, not replaced. (On Windows the last step is an ordinary write.)
func Write(path string, render func(io.Writer) error) error {
	if err := Check(path); err != nil {
		return err
	}
	var content bytes.Buffer
	if err := render(&content); err != nil {
		return err
	}
	target, write := path, maybe.WriteFile
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		write = os.WriteFile
	} else if resolved, err := filepath.EvalSymlinks(path); err == nil {
		target = resolved
	}
	if err := write(target, content.Bytes(), 0o666); err != nil {
		return fmt.Errorf("cannot write %s: %w", path, err)
	}
	return nil
}

// Check reports, before the work that makes an output, that path is a directory, is in a directory that does
// not exist, or is one of the command's input files, which writing would destroy.
func Check(path string, inputs ...string) error {
	if _, err := os.Stat(filepath.Dir(path)); errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("cannot write %s: there is no directory %s", path, filepath.Dir(path))
	}
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		return fmt.Errorf("cannot write %s: %w", path, err)
	case info.IsDir():
		return fmt.Errorf("cannot write %s: it is a directory", path)
	}
	for _, input := range inputs {
		if other, err := os.Stat(input); err == nil && os.SameFile(info, other) {
			return fmt.Errorf("cannot write %s: it is also an input", path)
		}
	}
	return nil
}
