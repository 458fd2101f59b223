package rosparam

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
)

const (
	token    = `[A-Za-z_]\w*`
	ruleName = `(?:~/|/)?` + token + `(?:/` + token + `)*`
)

var (
	nodeName  = regexp.MustCompile(`^` + token + `$`)
	fullName  = regexp.MustCompile(`^(/` + token + `)+$`)
	remapRule = regexp.MustCompile(`^(?:(` + token + `):)?(?:(rostopic|rosservice)://)?(` + ruleName + `):=(` + ruleName + `|/)$`)
)

// A rule is one -r argument. node and scheme are empty when it applies to all.
type rule struct{ node, scheme, from, to string }

func (a *Args) addRule(text string) error {
	m := remapRule.FindStringSubmatch(text)
	if m == nil {
		return errors.New("expected from:=to, with names of letters, digits, _ and /, and no wildcard")
	}
	r := rule{m[1], m[2], m[3], m[4]}
	if r.from == "__name" {
		r.from = "__node"
	}
	switch {
	case r.from == "__node" && !nodeName.MatchString(r.to):
		return errors.New("a node name has no /; set the namespace with __ns")
	case r.from == "__ns" && r.to[0] != '/':
		return errors.New("a namespace starts with /")
	case r.from != "__ns" && r.to == "/":
		return errors.New("/ is not a name")
	}
	a.rules = append(a.rules, r)
	return nil
}

// Names holds a node's name after remapping, and resolves names as that node.
type Names struct {
	Name      string // "ctl"
	Namespace string // "/" or "/uav1"

	rules []rule
}

// Names applies __node and __ns to the name and namespace given in code.
func (a *Args) Names(name, namespace string) (Names, error) {
	n := Names{Name: name, Namespace: "/" + strings.TrimPrefix(namespace, "/"), rules: a.rules}
	n.Name = n.remapSpecial("__node", n.Name)
	n.Namespace = n.remapSpecial("__ns", n.Namespace)
	if !nodeName.MatchString(n.Name) || !isValidName(n.FullName()) {
		return Names{}, fmt.Errorf("invalid node name %q in namespace %q: %s", n.Name, n.Namespace, nameRules)
	}
	return n, nil
}

const nameRules = "expected at most 247 letters, digits and _, in parts that are separated by one / and start with no digit"

// isValidName applies rmw's rules, which leave 8 of DDS's 255 characters for affixes.
func isValidName(name string) bool { return len(name) <= 247 && fullName.MatchString(name) }

func (n Names) applies(r rule) bool { return r.node == "" || r.node == n.Name }

func (n Names) remapSpecial(from, fallback string) string {
	for _, r := range n.rules {
		if r.from == from && n.applies(r) {
			return r.to
		}
	}
	return fallback
}

// FullName returns the node's name with its namespace, such as /uav1/ctl.
func (n Names) FullName() string { return n.expand(n.Name) }

// Logger returns the node's logger name, such as uav1.ctl.
func (n Names) Logger() string { return strings.ReplaceAll(n.FullName()[1:], "/", ".") }

// Topic returns the absolute, remapped name of a topic.
func (n Names) Topic(name string) (string, error) { return n.resolve("rostopic", name) }

// Service returns the absolute, remapped name of a service.
func (n Names) Service(name string) (string, error) { return n.resolve("rosservice", name) }

func (n Names) resolve(scheme, name string) (string, error) {
	full := n.expand(name)
	for _, r := range n.rules {
		special := r.from == "__node" || r.from == "__ns"
		if !special && n.applies(r) && (r.scheme == "" || r.scheme == scheme) && n.expand(r.from) == full {
			full = n.expand(r.to)
			break
		}
	}
	if !isValidName(full) {
		return "", fmt.Errorf("invalid name %q: %s", name, nameRules)
	}
	return full, nil
}

func (n Names) expand(name string) string {
	name = strings.NewReplacer("{node}", n.Name, "{ns}", n.Namespace, "{namespace}", n.Namespace).Replace(name)
	if name == "~" || strings.HasPrefix(name, "~/") {
		name = n.Name + name[1:]
	}
	switch {
	case strings.HasPrefix(name, "/"):
		return name
	case n.Namespace == "/":
		return "/" + name
	}
	return n.Namespace + "/" + name
}
