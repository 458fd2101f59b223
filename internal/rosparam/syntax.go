package rosparam

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"

	"go.yaml.in/yaml/v4"
)

// maxReparsedBytes bounds the total input of [parseYAML]'s repeated attempts.
const maxReparsedBytes = 2 * MaxFileSize

// parseYAML returns the root of each document. ROS's parser accepts a comment that no space precedes,
// as in "[1, 2]# comment", so a syntax error at one is repaired and the text is parsed again.
func parseYAML(data []byte) ([]*yaml.Node, error) {
	data = bytes.TrimPrefix(data, []byte("\ufeff")) // The position of an error does not count it.
	for byteCount := len(data); ; byteCount += len(data) {
		roots, err := decodeDocuments(data)
		offset := findErrorOffset(err, data)
		if offset < 1 || data[offset] != '#' || data[offset-1] == ' ' || byteCount > maxReparsedBytes {
			return roots, err
		}
		data = slices.Concat(data[:offset], []byte(" "), data[offset:])
	}
}

func decodeDocuments(data []byte) (roots []*yaml.Node, err error) {
	decoder := yaml.NewDecoder(bytes.NewReader(data))
	for {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return roots, nil
		} else if err != nil {
			return nil, err
		}
		roots = append(roots, document.Content[0])
	}
}

// findErrorOffset returns the byte offset in data of a syntax error, or −1 if err has none.
func findErrorOffset(err error, data []byte) int {
	if syntaxError, ok := errors.AsType[*yaml.LoadError](err); ok {
		characterCount := 0
		for offset := range string(data) {
			if characterCount == syntaxError.Mark.Index {
				return offset
			}
			characterCount++
		}
	}
	return -1
}

// invisibleFault matches a tab in an indentation, and a no-break space outside a comment.
var invisibleFault = regexp.MustCompile(`(?m)^( *\t[ \t]*[^#\s]|[^#\n]*\x{a0})`)

// explainSyntaxError adds a cause that neither the YAML parser names nor an editor shows, if the file has one.
func explainSyntaxError(err error, data []byte) error {
	if match := invisibleFault.FindIndex(data); match != nil {
		return fmt.Errorf("%w; line %d has a tab or a no-break space, expected plain spaces", err, 1+bytes.Count(data[:match[0]], []byte("\n")))
	}
	return err
}
