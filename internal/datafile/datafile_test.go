package datafile_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/netip"
	"strings"
	"testing"
	"time"
	"unicode"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	encoding "golang.org/x/text/encoding/unicode"

	"github.com/stepup-rds/stepup/internal/datafile"
)

type Common struct {
	Region   string `json:"region"`
	Database string `json:"database"` // hidden by the shallower field
}

type member struct {
	Name string `json:"name"`
	Size int8   `json:"size"`
}

type label string

func (l *label) UnmarshalJSON(data []byte) error { return json.Unmarshal(data, (*string)(l)) }

type sample struct {
	*Common
	Database      string            `json:"database"`
	TargetVersion string            `json:"targetVersion,omitempty"`
	Snapshot      *bool             `json:"snapshot"`
	StartWithin   datafile.Duration `json:"startWithin"`
	Members       []member          `json:"members"`
	Weights       map[string]uint   `json:"weights"`
	Ratio         float64           `json:"ratio"`
	At            time.Time         `json:"at"`
	Raw           json.RawMessage   `json:"raw"`
	Address       netip.Addr        `json:"address"`
	Label         label             `json:"label"`
	Anything      any               `json:"anything"`
	Hidden        string            `json:"-"`
}

const sampleJSON = `{
	"database": "orders", "targetVersion": "15.10", "region": "eu-west-1", "snapshot": false,
	"startWithin": "1h30m", "members": [{"name": "a", "size": 16}, {"name": "b", "size": 16}],
	"weights": {"15.10": 1}, "ratio": 0.5, "at": "2026-03-22T00:00:00Z", "raw": {"v": [15.10, null, true]},
	"address": "127.0.0.1", "label": "x", "anything": ["é"]
}
`

const sampleYAML = `---
# A comment.
database:   orders
targetVersion: '15.10'
region: eu-west-1
snapshot: False
startWithin: 1h30m
members:
  - &first {name: a, size: 0x10}
  - <<: *first
    name: b
weights: {15.10: 1}
ratio: .5
at: 2026-03-22
raw: {v: [15.10, ~, TRUE]}
address: 127.0.0.1
label: x
anything: [é]
`

func TestEveryWayOfSavingGivesTheSameValue(t *testing.T) {
	want := sample{
		Common: &Common{Region: "eu-west-1"}, Database: "orders", TargetVersion: "15.10", Snapshot: new(false),
		StartWithin: datafile.Duration(90 * time.Minute), Members: []member{{"a", 16}, {"b", 16}},
		Weights: map[string]uint{"15.10": 1}, Ratio: 0.5, At: time.Date(2026, 3, 22, 0, 0, 0, 0, time.UTC),
		Raw: json.RawMessage(`{"v":[15.10,null,true]}`), Address: netip.MustParseAddr("127.0.0.1"),
		Label: "x", Anything: []any{"é"},
	}
	utf16 := func(order encoding.Endianness) func(string) string {
		return func(s string) string {
			s, _ = encoding.UTF16(order, encoding.UseBOM).NewEncoder().String(s)
			return s
		}
	}
	editors := map[string]func(string) string{
		"plain":       func(s string) string { return s },
		"BOM":         func(s string) string { return "\ufeff" + s },
		"CRLF":        func(s string) string { return strings.ReplaceAll(s, "\n", "\r\n") },
		"blank lines": func(s string) string { return " \n\n" + s + "\n  \n" },
		"UTF-16LE":    utf16(encoding.LittleEndian),
		"UTF-16BE":    utf16(encoding.BigEndian),
	}
	for format, source := range map[string]string{"JSON": sampleJSON, "YAML": sampleYAML} {
		for editor, save := range editors {
			t.Run(format+"/"+editor, func(t *testing.T) {
				var got sample
				if err := datafile.Decode([]byte(save(source)), &got); err != nil {
					t.Fatal(err)
				}
				if diff := cmp.Diff(want, got, cmpopts.EquateComparable(netip.Addr{})); diff != "" {
					t.Errorf("(-want +got):\n%s", diff)
				}
			})
		}
	}
}

func TestAbsentAndNullFieldsKeepTheirDefaults(t *testing.T) {
	got := sample{Database: "orders", Ratio: 1}
	if err := datafile.Decode([]byte("database:"), &got); err != nil || got.Database != "orders" || got.Ratio != 1 {
		t.Errorf("got %+v, %v", got, err)
	}
}

var mistakes = []struct{ input, want string }{
	{"", "the input is empty"},
	{"\ufeff \r\n", "the input is empty"},
	{"# only a comment", "the input is empty"},
	{"null", "the input is empty"},
	{"database: caf\xe9", "save it as UTF-8"},
	{"{\x00}\x00", "save it as UTF-8"},
	{"orders", `the input is the text "orders"; write a set of fields`},
	{"[\t1]", "the input is a list"},

	{"{\n\"database\": \"é\",}", "line 2, column 17: unexpected '}'; remove the comma before it"},
	{`{database: "a"}`, "line 1, column 2: unexpected 'd'; put each field's name in double quotes"},
	{`{“database”: 1}`, "unexpected '“'; use straight double quotes"},
	{"{// why\n}", "remove the comment"},
	{`{"database" "a"}`, "put a colon"},
	{`{"database": orders}`, "in double quotes if it is text"},
	{`{"targetVersion": 8.0.32}`, "put text and versions in double quotes"},
	{`{"database": "C:\dir"}`, "write a backslash"},
	{"{\"database\": \"a\n}", "close the quote"},
	{"{\"database\": \"a\"\n", "ends too early, at line 1, column 17"},
	{"{}\n {}", "more text follows the JSON document, at line 2, column 2"},
	{"{\"raw\": {\"a\": 1,\n\"\\u0061\": 2}}", `the key "a" appears a second time on line 2`},

	{"database: a\ndatabase: b", `the key "database" appears a second time on line 2`},
	{"database: a\n---\ndatabase: b", "a second YAML document starts on line 2"},
	{"```json\n{}\n```", "Markdown code fence"},
	{"// note\n{}", "begins with a comment"},
	{"database:\u00a0a\nratio: 1", "no-break spaces"},
	{"database: a\n...\n]", "the YAML is malformed"},
	{"members:\n\t- name: a", "indent with spaces"},
	{"database: *x", "define the anchor first"},
	{"database: !Ref x", `the YAML tag "!Ref" on line 1`},
	{"[a]: b", "the key on line 1 is not a plain name"},
	{"<<: 1", "merges the number 1"},
	{"raw: &a [*a]", "nested more than 64 levels"},

	{`{"targetVersoin": "1"}`, `unknown field "targetVersoin"; did you mean "targetVersion"?`},
	{`Database: a`, `unknown field "Database"; letter case matters, so write "database"`},
	{`members: [{}, {nam: a}]`, `unknown field "nam" in members[1]; did you mean "name"?`},
	{`members: [{colour: a}]`, `(the nearest is "name", of name, size)`},
	{`Hidden: a`, `unknown field "Hidden"`},
	{`{"\u001b[2J": 1}`, `unknown field "\x1b[2J"`},

	{`{"targetVersion": 15.10}`, `targetVersion is the number 15.10 but must be text, because as a number 15.10 reads as 15.1; put it in quotes: "15.10"`},
	{`targetVersion: 15.10`, `targetVersion is the number 15.10 but must be text, because as a number 15.10 reads as 15.1; put it in quotes: "15.10"`},
	{`label: 16`, `put it in quotes: "16"`},
	{`database: true`, `put it in quotes: "true"`},
	{`database: [a]`, "database is a list; write one piece of text"},
	{`snapshot: no`, `snapshot is the text "no"; write true or false`},
	{`members: a`, "write a list"},
	{`members: [~]`, "members[0] is empty"},
	{`members: [{size: 1.5}]`, "members[0].size is the number 1.5; write a whole number"},
	{`members: [{size: 010}]`, "without quotes or leading zeros"},
	{`members: [{size: 300}]`, "closer to zero"},
	{`weights: {a.b: -1}`, `weights["a.b"] is the number -1; write a whole number, zero or more`},
	{`ratio: .inf`, "write a number"},
	{`at: tomorrow`, "write a time such as"},
	{`startWithin: 10`, `startWithin: "10" is not a duration`},
	{`startWithin: -5m`, `"-5m" is a negative duration`},
	{`startWithin: {}`, "write one piece of text"},
}

func TestMistakesAreExplained(t *testing.T) {
	for _, tc := range mistakes {
		if err := datafile.Decode([]byte(tc.input), new(sample)); err == nil || !strings.Contains(err.Error(), tc.want) {
			t.Errorf("%q:\n got %v\nwant %s", tc.input, err, tc.want)
		}
	}
}

func TestLimits(t *testing.T) {
	var laughs strings.Builder
	laughs.WriteString("a0: &a0 []\n")
	for i := 1; i < 30; i++ {
		fmt.Fprintf(&laughs, "a%d: &a%[1]d [%s]\n", i, strings.Repeat(fmt.Sprintf("*a%d,", i-1), 9))
	}
	long := strings.Repeat("x", 1<<20)
	for name, tc := range map[string]struct{ input, want string }{
		"size":           {strings.Repeat(" ", datafile.MaxSize+1), "larger than the limit of 4 MiB"},
		"deep JSON":      {strings.Repeat(`{"a":`, 100) + "1" + strings.Repeat("}", 100), "nested"},
		"very deep JSON": {strings.Repeat(`{"a":`, 500_000), "nested"},
		"deep YAML":      {"a: " + strings.Repeat("[", 100) + strings.Repeat("]", 100), "nested"},
		"very deep YAML": {strings.Repeat("- ", 100_000), "nested"},
		"wide JSON":      {`{"raw":[` + strings.Repeat("1,", 1<<20) + "1]}", "more than 200000 values"},
		"wide YAML":      {"raw: [" + strings.Repeat("1,", 1<<20) + "1]", "more than 200000 values"},
		"nested aliases": {laughs.String(), "aliases"},
		"long aliases":   {"raw: [&a " + long + strings.Repeat(",*a", 1000) + "]", "aliases"},
		"long key":       {`{"` + long + `":1}`, "xxx…"},
	} {
		t.Run(name, func(t *testing.T) {
			if err := datafile.Decode([]byte(tc.input), new(sample)); err == nil || !strings.Contains(err.Error(), tc.want) {
				t.Errorf("got %.200v, want %s", err, tc.want)
			}
		})
	}
}

type endless struct{}

func (endless) Read(p []byte) (int, error) { return len(p), nil }

func TestReadStopsAtTheLimit(t *testing.T) {
	if data, err := datafile.Read(bytes.NewReader(make([]byte, datafile.MaxSize))); err != nil || len(data) != datafile.MaxSize {
		t.Errorf("at the limit: %d bytes, %v", len(data), err)
	}
	if _, err := datafile.Read(endless{}); err == nil {
		t.Error("endless input was accepted")
	}
}

func TestDurationSurvivesJSON(t *testing.T) {
	for _, written := range []string{`"0s"`, `"10s"`, `"10m"`, `"1h"`, `"1h30m"`, `"1h0m10s"`, `"250ms"`} {
		var d datafile.Duration
		if err := json.Unmarshal([]byte(written), &d); err != nil {
			t.Fatal(err)
		}
		if got, err := json.Marshal(d); err != nil || string(got) != written {
			t.Errorf("%s came back as %s, %v", written, got, err)
		}
	}
}

func FuzzDecode(f *testing.F) {
	f.Add([]byte(sampleJSON))
	f.Add([]byte(sampleYAML))
	for _, tc := range mistakes {
		f.Add([]byte(tc.input))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		if err := datafile.Decode(data, new(sample)); err != nil && strings.ContainsFunc(err.Error(), unicode.IsControl) {
			t.Errorf("the message is not one printable line: %q", err)
		}
		var raw, again json.RawMessage
		if datafile.Decode(data, &raw) != nil {
			return
		}
		if err := datafile.Decode(raw, &again); err != nil || !json.Valid(raw) || !bytes.Equal(raw, again) {
			t.Errorf("%s came back as %s, %v", raw, again, err)
		}
	})
}

func TestTimesAsPeopleWriteThem(t *testing.T) {
	want := time.Date(2026, 3, 22, 2, 0, 0, 0, time.UTC)
	for _, written := range []string{"2026-03-22T02:00:00Z", "2026-03-22 02:00:00Z", "2026-03-22T03:00:00+0100"} {
		var got time.Time
		if err := datafile.Decode([]byte(written), &got); err != nil || !got.Equal(want) {
			t.Errorf("%s gives %v, %v", written, got, err)
		}
	}
}
