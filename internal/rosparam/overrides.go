package rosparam

import (
	"maps"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// QoSPrefix starts the name of every parameter that overrides a topic's quality of service.
const QoSPrefix = "qos_overrides."

// Overrides holds the parameters that a node is given at start.
type Overrides struct {
	Values map[string]any

	addressed map[string]bool // set under a key that ends in the node's name, not in a wildcard
}

// TakeQoS removes and returns the parameters whose names start with [QoSPrefix].
func (o Overrides) TakeQoS() map[string]any {
	taken := map[string]any{}
	for name, value := range o.Values {
		if strings.HasPrefix(name, QoSPrefix) {
			taken[name] = value
			delete(o.Values, name)
		}
	}
	return taken
}

// RemoveForeign removes the parameters that are meant for other nodes, and returns their
// sorted names. Those are the ones set only for a wildcard, as by /** or a bare -p, that
// resemble none of knownNames. A probable misspelling stays, for the caller to reject.
func (o Overrides) RemoveForeign(knownNames []string) (removed []string) {
	for _, name := range slices.Sorted(maps.Keys(o.Values)) {
		if !o.addressed[name] && !slices.ContainsFunc(knownNames, func(known string) bool { return isSimilar(name, known) }) {
			removed = append(removed, name)
			delete(o.Values, name)
		}
	}
	return removed
}

// isSimilar reports whether name is in the group of known, such as limits, or is within one
// edit of it, or two if known has six or more characters. Swapping two letters is one edit.
func isSimilar(name, known string) bool {
	name = strings.ToLower(name)
	group, _, _ := strings.Cut(name, ".")
	knownGroup, _, _ := strings.Cut(known, ".")
	if group == knownGroup && strings.Contains(name, ".") {
		return true
	}
	if max(len(name)-len(known), len(known)-len(name)) > 2 {
		return false
	}
	distance := levenshtein.ComputeDistance(name, known)
	isAnagram := slices.Equal(slices.Sorted(slices.Values([]byte(name))), slices.Sorted(slices.Values([]byte(known))))
	return distance <= 1 || distance == 2 && (len(known) >= 6 || isAnagram)
}
