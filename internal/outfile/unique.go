package outfile

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// maxFileNumber bounds the search for an unused file name.
const maxFileNumber = 100_000

// CreateUnique creates path or, if that exists, the first free one of name-1.ext,
// name-2.ext and so on. A restarted node thus neither fails nor overwrites a file
// of the previous run. Missing directories are created.
func CreateUnique(path string) (*os.File, error) {
	if info, err := os.Stat(path); (err == nil && !info.Mode().IsRegular()) || strings.HasSuffix(path, "/") {
		return nil, fmt.Errorf("%s is not a file: expected a name such as flight.csv", path)
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return nil, err
	}
	ext := filepath.Ext(path)
	name := path
	for n := 1; n <= maxFileNumber; n++ {
		file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
		if !errors.Is(err, fs.ErrExist) {
			return file, err
		}
		name = fmt.Sprintf("%s-%d%s", strings.TrimSuffix(path, ext), n, ext)
	}
	return nil, fmt.Errorf("%s and %d numbered files beside it exist already", path, maxFileNumber)
}
