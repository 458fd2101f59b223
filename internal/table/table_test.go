package table

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"strconv"
	"strings"
	"testing"
	"testing/iotest"

	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"
)

// readAllRows reads the columns t and v to the end, or to the first error.
func readAllRows(r *Reader, err error) (rows [][2]float64, _ error) {
	if err != nil {
		return nil, err
	}
	columns, err := r.Columns("t", "v")
	for err == nil && r.Next() {
		var row [2]float64
		err = r.Vector(row[:], columns)
		rows = append(rows, row)
	}
	return rows, errors.Join(err, r.Err(), r.Close())
}

func readFile(t *testing.T, text string) ([][2]float64, error) {
	path := filepath.Join(t.TempDir(), "in")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return readAllRows(Open(path, "t", "v"))
}

func readStream(stream io.Reader) ([][2]float64, error) {
	return readAllRows(NewReader(stream, "in", "t", "v"))
}

// forms all hold the same table.
var forms = map[string]string{
	"plain":                "t,v\n0.5,-1.25\n1,2.125\n",
	"byte-order mark":      "\ufefft,v\n0.5,-1.25\n1,2.125\n",
	"CRLF":                 "t,v\r\n0.5,-1.25\r\n1,2.125\r\n",
	"CR and no last end":   "t,v\r0.5,-1.25\r1,2.125",
	"tabs":                 "t\tv\n0.5\t-1.25\n1\t2.125\n",
	"tabs, decimal commas": "t\tv\n0,5\t-1,25\n1\t2,125\n",
	"semicolons":           "t;v\n0,5;-1,25\n1;2,125\n",
	"quoted commas":        "\"t\",\"v\"\n\"0,5\", \"-1,25\"\n\"1\",\"2,125\"\n",
	"case and order":       "V,T\n-1.25,0.5\n2.125,1\n",
	"t beside T":           "T,t,v\n20,0.5,-1.25\n21,1,2.125\n",
	"blank rows":           "\n,\nt,v\n\n0.5,-1.25\n  \n,\n1,2.125\n,\n\n",
	"title":                "Site 4; mast \"B, north\n2012-06-07\nRate,20\n\nt,v\n0.5,-1.25\n1,2.125\n",
	"Excel's sep line":     "sep=;\nt;v\n0,5;-1,25\n1;2,125\n",
	"NumPy":                "# t,v\n5.0e-01,-1.25e+00\n1.0e+00,2.125e+00\n",
	"spaces":               "t , v ,\n0.5 , −1.25 ,\n+1, 2.125,\n",
	"other columns":        ",note,t,v\n0,\"a, \"\"b\"\"\",0.5,-1.25\n1,caf\xe9,1,2.125\n",
}

func TestReaderEquivalentForms(t *testing.T) {
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(forms["tabs"])
	if err != nil {
		t.Fatal(err)
	}
	expected := [][2]float64{{0.5, -1.25}, {1, 2.125}}
	check := func(name, text string) {
		if got, err := readFile(t, text); err != nil || !reflect.DeepEqual(got, expected) {
			t.Errorf("%s, as a file: got %v, %v", name, got, err)
		}
		if got, err := readStream(iotest.OneByteReader(strings.NewReader(text))); err != nil || !reflect.DeepEqual(got, expected) {
			t.Errorf("%s, byte by byte: got %v, %v", name, got, err)
		}
	}
	check("UTF-16", utf16)
	for name, text := range forms {
		check(name, text)
	}
}

var invalidInputs = map[string]string{
	"":                                  "is empty",
	"1,2\n3,4\n":                        `line 1: numbers come before any header; add one that names "t", "v"`,
	"Title\nt,speed\n1,2\n":             `line 2: no column named "v"; the header has "t", "speed"`,
	"t,v,v\n1,2,3\n":                    "line 1: columns 2 and 3 are both named v",
	"t,v\r\n\r\n1,n/a\r\n":              `line 3: "n/a" in column "v" is not a number`,
	"t,v\n1,\x1b[2J\n":                  `line 2: "\x1b[2J" in column`,
	"t,v\n1,NaN\n":                      `line 2: "NaN" in column "v" is not a finite number`,
	"t,v\n1,1e999\n":                    `line 2: "1e999" in column "v" is too large`,
	"t,v\n1,\n":                         `line 2: column "v" is empty`,
	"t,v\n1\n":                          `line 2: the row ends before column "v"`,
	"t,v\n0,5,1,5\n":                    "line 2: the row has 4 cells, but the header has 2",
	"t,v\n1,\"2\n3,4\n":                 "line 2: a quote is not closed",
	"t,v\n1,\"1,234\"\n":                `line 2: "1,234" in column "v" could have a decimal comma or a thousands separator`,
	"t;v\n0,5;1\n1;1.234\n":             `line 3: "1.234" in column "v" has a '.', but line 2 has ','`,
	"t;v\n1;1.234,5\n":                  `line 2: "1.234,5" in column "v" is not a number`,
	strings.Repeat("title\n", 300):      "no header",
	strings.Repeat("a,", MaxColumns+10): "line 1: more than the limit of 10000 columns",
}

func TestReaderErrorLineAndCause(t *testing.T) {
	for text, expected := range invalidInputs {
		if _, err := readFile(t, text); err == nil || !strings.Contains(err.Error(), expected) {
			t.Errorf("%.40q: got %v, expected %q", text, err, expected)
		}
	}
}

// chunkReader returns one string for each Read.
type chunkReader []string

func (s *chunkReader) Read(p []byte) (int, error) {
	if len(*s) == 0 {
		return 0, errors.New("read ahead")
	}
	n := copy(p, (*s)[0])
	*s = (*s)[1:]
	return n, nil
}

func TestStreamNoReadAhead(t *testing.T) {
	input := chunkReader{"t,v\r", "\n1,2\r", "\nbad \"\n", "3,4\n"}
	r, err := NewReader(&input, "in", "t", "v")
	if err != nil {
		t.Fatal(err)
	}
	for left := 3; left > 0; left-- {
		if len(input) != left || !r.Next() {
			t.Fatalf("%d parts are unread, expected %d; %v", len(input), left, r.Err())
		}
	}
	if v, err := r.Float(1); v != 4 || err != nil || r.Line() != 4 {
		t.Errorf("after a bad row: got %v, %v on line %d", v, err, r.Line())
	}
	if _, err := readStream(&chunkReader{"t,w\n"}); err == nil || !strings.Contains(err.Error(), `no column named "v"`) {
		t.Errorf("a wrong header gives %v", err)
	}
}

// repeatReader repeats a row for ever.
type repeatReader struct {
	row  string
	read int
}

func (e *repeatReader) Read(p []byte) (int, error) {
	for i := range p {
		p[i] = e.row[(e.read+i)%len(e.row)]
	}
	e.read += len(p)
	return len(p), nil
}

func TestReaderSizeLimits(t *testing.T) {
	digits := &repeatReader{row: "1"}
	_, err := readStream(io.MultiReader(strings.NewReader("t,v\n"), digits))
	if err == nil || !strings.Contains(err.Error(), "line 2: longer than the limit") || digits.read > 2*MaxLine {
		t.Errorf("got %v after %d bytes", err, digits.read)
	}
	path := filepath.Join(t.TempDir(), "sparse")
	if err := errors.Join(os.WriteFile(path, []byte("t,v\n"), 0o600), os.Truncate(path, MaxFile+1)); err != nil {
		t.Fatal(err)
	}
	if _, err := Open(path); err == nil || !strings.Contains(err.Error(), "larger than the limit") {
		t.Errorf("got %v", err)
	}
}

func TestReaderAgainstEncodingCSV(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		values := rapid.SliceOf(rapid.Float64()).Draw(t, "values")
		note := rapid.StringMatching(`[a-z"]([ a-z,;"\t]*[a-z"])?`).Draw(t, "note")
		records := [][]string{{"note", "v"}}
		for _, v := range values {
			records = append(records, []string{note, strconv.FormatFloat(v, 'g', -1, 64)})
		}
		var text bytes.Buffer
		w := csv.NewWriter(&text)
		w.Comma, w.UseCRLF = rapid.SampledFrom([]rune(",;\t")).Draw(t, "separator"), rapid.Bool().Draw(t, "CRLF")
		err := w.WriteAll(records)
		r, headerErr := NewReader(&text, "in", "v")
		if err := errors.Join(err, headerErr); err != nil {
			t.Fatal(err)
		}
		for _, expected := range values {
			r.Next()
			if got, err := r.Float(1); got != expected || err != nil || r.Text(0) != note {
				t.Fatalf("got %q and %v (%v), expected %q and %v", r.Text(0), got, err, note, expected)
			}
		}
		if r.Next() {
			t.Fatal("a row too many")
		}
	})
}

// newRowReader returns a function that reads one more row of an endless table.
func newRowReader(t testing.TB, header, row string) func() {
	r, err := NewReader(io.MultiReader(strings.NewReader(header), &repeatReader{row: row}), "in", "t")
	if err != nil {
		t.Fatal(err)
	}
	values, columns := make([]float64, 3), []int{0, 1, 2}
	return func() {
		if !r.Next() || r.Vector(values, columns) != nil {
			t.Fatal("a good row was refused")
		}
	}
}

func TestNextAllocations(t *testing.T) {
	if n := testing.AllocsPerRun(1000, newRowReader(t, "t;a;b\n", "0,05;\"-1,2345678901234567e-05\";3\r\n")); n != 0 {
		t.Errorf("%v allocations for each row", n)
	}
}

func BenchmarkRow(b *testing.B) {
	next := newRowReader(b, "t,a,b\n", "123.45,-1.596,0.438\n")
	for b.Loop() {
		next()
	}
}

// FuzzReader checks that nothing panics, and that the result does not depend on how the bytes arrive.
func FuzzReader(f *testing.F) {
	for _, text := range forms {
		f.Add(text)
	}
	for text := range invalidInputs {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		whole := fmt.Sprint(readStream(strings.NewReader(text)))
		if pieces := fmt.Sprint(readStream(iotest.OneByteReader(strings.NewReader(text)))); pieces != whole {
			t.Errorf("whole: %s\nbyte by byte: %s", whole, pieces)
		}
	})
}
