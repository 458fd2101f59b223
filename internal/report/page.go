// Package report has the parts of prodr report: the analysis of a disturbance, the verdict on a
// prediction, and the HTML page.
package report

import (
	"bytes"
	_ "embed"
	"html/template"
	"io"

	"github.com/prodr/prodr/internal/chart"
)

// Page is one self-contained HTML document. All its strings are text, never markup.
type Page struct {
	Title    string
	Verdict  Verdict
	Sections []Section
	Footer   string
}

// Section is a part of a [Page]. Its fields appear in this order, and may be empty.
type Section struct {
	Title      string
	Paragraphs []string
	Table      [][]string // the first row is the header
	Notes      []string
	Code       string
	Figure     *chart.Figure
}

//go:embed page.html.tmpl
var pageSource string

// Render writes the page. It has no script, and loads nothing.
func (p *Page) Render(w io.Writer) error {
	page, err := template.New("page").Funcs(template.FuncMap{"renderSVG": renderSVG}).Parse(pageSource)
	if err != nil {
		return err
	}
	return page.Execute(w, p)
}

// renderSVG returns a figure as an inline element. The SVG encoder escapes the figure's text.
func renderSVG(figure *chart.Figure) (template.HTML, error) {
	var document bytes.Buffer
	if err := figure.Encode(&document, ".svg"); err != nil {
		return "", err
	}
	_, element, _ := bytes.Cut(document.Bytes(), []byte("<svg")) // without the XML declaration
	return template.HTML("<svg" + string(element)), nil
}
