package param

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// RenderReference returns the table as Markdown: a section for the parameters of every
// model, then one for each of kinds. A dagger marks those that are not read-only.
func (t Table[C]) RenderReference(kinds ...string) string {
	var out []byte
	for _, kind := range append([]string{""}, kinds...) {
		title := "Every model"
		if kind != "" {
			title = "`model.kind: " + kind + "`"
		}
		out = fmt.Appendf(out, "\n## %s\n\n| name | values | default | meaning |\n|---|---|---|---|\n", title)
		for _, p := range t {
			if p.Kind == kind {
				mark := map[bool]string{false: "†"}[p.ReadOnly]
				out = fmt.Appendf(out, "| `%s`%s | %s | %s | %s |\n", p.Name, mark, p.formatDomain(), p.formatDefault(), p.Description)
			}
		}
	}
	return string(out)
}

func (p Parameter[C]) formatDomain() string {
	typeName := strings.NewReplacer("a list of numbers", "numbers", "a whole number", "integer", "a number", "number", "true or false", "bool").Replace(p.Type())
	switch {
	case p.Choices != nil:
		return "`" + strings.Join(p.Choices, "`, `") + "`"
	case p.Range != nil:
		return fmt.Sprintf("%s, %g to %g", typeName, p.Range.Min, p.Range.Max)
	}
	return typeName
}

func (p Parameter[C]) formatDefault() string {
	formatYAML := func(value any) string { return "`" + strings.ReplaceAll(fmt.Sprint(value), " ", ", ") + "`" }
	switch zero := fmt.Sprint(p.Get(*new(C))); {
	case p.Required:
		return "required"
	case p.Default != nil:
		text := formatYAML(p.Default)
		for _, kind := range slices.Sorted(maps.Keys(p.DefaultByKind)) {
			text += "; " + kind + " " + formatYAML(p.DefaultByKind[kind])
		}
		return text
	case zero == "" || zero == "[]":
		return "none"
	default:
		return formatYAML(zero)
	}
}
