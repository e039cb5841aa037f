package diagnose

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"

	"github.com/stepup-rds/stepup/internal/api"
)

// rdsCases holds what RDS itself wrote. It is not ours to publish, so it lies outside the repository.
const rdsCases = "../../../shared/cases/rds"

type file struct{ name, text string }

// A logCase is a folder of logs with an about.json that says what they show.
type logCase struct {
	Fails   bool
	Cause   string
	Objects []string

	name  string
	files []file
}

// codesFor holds the labels that are not themselves a code.
var codesFor = map[string][]api.Code{
	"multiple-data-types":       {"aclitem-columns", "reg-data-types", "removed-time-types"},
	"unknown-data-type":         {"unknown-type-columns"},
	"enum-set-element-too-long": {"enum-element-too-long"},
	"multiple-blockers": {"line-columns", "pg-prefixed-roles", "prepared-transactions", "reg-data-types",
		"unsupported-database-name", "unsupported-extensions", "view-on-changed-catalog"},
}

func (c logCase) codes() []api.Code {
	if codes, ok := codesFor[c.Cause]; ok || !c.Fails {
		return codes
	}
	return []api.Code{api.Code(c.Cause)}
}

func loadCases(tb testing.TB, dirs ...string) []logCase {
	tb.Helper()
	var cases []logCase
	for _, dir := range dirs {
		paths, err := filepath.Glob(filepath.Join(dir, "*", "*"))
		if err != nil {
			tb.Fatal(err)
		}
		for _, path := range paths {
			if name := filepath.Base(filepath.Dir(path)); len(cases) == 0 || cases[len(cases)-1].name != name {
				cases = append(cases, logCase{name: name})
			}
			c := &cases[len(cases)-1]
			text, err := os.ReadFile(path)
			if err == nil && filepath.Base(path) == "about.json" {
				err = json.Unmarshal(text, c)
			} else {
				c.files = append(c.files, file{filepath.Base(path), string(text)})
			}
			if err != nil {
				tb.Fatal(err)
			}
		}
	}
	return cases
}

func eachCase(t *testing.T, test func(*testing.T, logCase)) {
	t.Helper()
	for _, dir := range []string{"testdata/postgres", "testdata/mysql", rdsCases} {
		t.Run(filepath.Base(dir), func(t *testing.T) {
			cases := loadCases(t, dir)
			if len(cases) == 0 && dir == rdsCases {
				t.Skip("RDS's own logs are not at hand")
			}
			for _, c := range cases {
				t.Run(c.name, func(t *testing.T) { test(t, c) })
			}
		})
	}
}

// diagnose reads files that must all be recognised.
func diagnose(t *testing.T, files ...file) api.Findings {
	t.Helper()
	var d Diagnosis
	for _, f := range files {
		if err := d.ReadLog(f.name, strings.NewReader(f.text)); err != nil {
			t.Error(err)
		}
	}
	findings := d.Findings()
	if d.Failed() != findings.Blocked() {
		t.Errorf("Failed() = %v with findings %+v", d.Failed(), findings)
	}
	return findings
}

// blockers returns the sorted codes and objects of the blockers.
func blockers(findings api.Findings) (codes []api.Code, objects []string) {
	for _, f := range findings {
		if f.Severity == api.Blocker {
			codes, objects = append(codes, f.Code), append(objects, f.Objects...)
		}
	}
	slices.Sort(codes)
	slices.Sort(objects)
	return codes, slices.Compact(objects)
}

func (c logCase) check(t *testing.T, findings api.Findings) {
	t.Helper()
	codes, objects := blockers(findings)
	if diff := cmp.Diff(c.codes(), codes); diff != "" {
		t.Errorf("codes (-want +got):\n%s%+v", diff, findings)
	}
	if want := slices.Sorted(slices.Values(c.Objects)); !slices.Equal(want, objects) {
		t.Errorf("objects = %q, want %q", objects, want)
	}
}

func TestCases(t *testing.T) {
	eachCase(t, func(t *testing.T, c logCase) {
		findings := diagnose(t, c.files...)
		c.check(t, findings)
		for _, f := range findings {
			if f.Summary == "" || f.Fix == "" || f.Source == "" || len(f.Evidence) == 0 || f.Objects == nil {
				t.Errorf("incomplete finding %+v", f)
			}
			t.Logf("%s %s: %s %q\n%s\n%s: %q", f.Severity, f.Code, f.Summary, f.Objects, f.Fix, f.Source, f.Evidence)
		}
	})
}

func TestOrderOfFilesDoesNotMatter(t *testing.T) {
	eachCase(t, func(t *testing.T, c logCase) {
		want := diagnose(t, c.files...)
		slices.Reverse(c.files)
		if diff := cmp.Diff(want, diagnose(t, c.files...)); diff != "" {
			t.Error(diff)
		}
	})
}

func TestDisguisedFiles(t *testing.T) {
	utf16 := func(order unicode.Endianness) func(string) string {
		return func(text string) string {
			encoded, err := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(text)
			if err != nil {
				t.Fatal(err)
			}
			return encoded
		}
	}
	disguises := map[string]func(string) string{
		"CRLF":             func(s string) string { return strings.ReplaceAll(s, "\n", "\r\n") },
		"BOM":              func(s string) string { return "\uFEFF" + s },
		"no-break spaces":  func(s string) string { return strings.ReplaceAll(s, " ", "\u00a0") },
		"UTF-16LE":         utf16(unicode.LittleEndian),
		"UTF-16BE":         utf16(unicode.BigEndian),
		"no final newline": func(s string) string { return strings.TrimRight(s, "\n") },
		"coloured":         func(s string) string { return "\x1b[1m" + strings.ReplaceAll(s, "\n", "\x1b[0m\n\x1b[1;31m") },
	}
	eachCase(t, func(t *testing.T, c logCase) {
		want := diagnose(t, c.files...)
		for name, disguise := range disguises {
			var files []file
			for _, f := range c.files {
				files = append(files, file{f.name, disguise(f.text)})
			}
			if diff := cmp.Diff(want, diagnose(t, files...)); diff != "" {
				t.Errorf("%s:\n%s", name, diff)
			}
		}
	})
}

func TestRenamedFiles(t *testing.T) {
	eachCase(t, func(t *testing.T, c logCase) {
		var d Diagnosis
		for i, f := range c.files {
			// A list of bare names is refused until a log asks for it, and used all the same.
			_ = d.ReadLog(fmt.Sprintf("download (%d)", i), strings.NewReader(f.text))
		}
		findings := d.Findings()
		if c.Cause == "multiple-data-types" { // nothing but their names tells these lists apart
			findings = slices.DeleteFunc(findings, func(f api.Finding) bool { return f.Code == unknownFailure.code })
			c.Objects = nil
		}
		c.check(t, findings)
	})
}

func TestFilesPastedTogether(t *testing.T) {
	eachCase(t, func(t *testing.T, c logCase) {
		var paste bytes.Buffer
		for _, f := range c.files {
			paste.WriteString(f.text + "\n")
		}
		codes, _ := blockers(diagnose(t, file{"-", paste.String()}))
		if c.Cause != "multiple-data-types" && !slices.Equal(codes, c.codes()) {
			t.Errorf("codes = %v, want %v", codes, c.codes())
		}
	})
}

// A file alone may not know the cause, but it never names a wrong one.
func TestEachFileAlone(t *testing.T) {
	eachCase(t, func(t *testing.T, c logCase) {
		for _, f := range c.files {
			codes, _ := blockers(diagnose(t, f))
			for _, code := range codes {
				if !slices.Contains(c.codes(), code) && (!c.Fails || code != pgUpgradeFailed.code) {
					t.Errorf("%s alone gives %s", f.name, code)
				}
			}
		}
	})
}

// A log may be read while it is still being written, or be pasted from any line on.
func TestNoPartOfASuccessBlocks(t *testing.T) {
	eachCase(t, func(t *testing.T, c logCase) {
		if c.Fails {
			return
		}
		for _, f := range c.files {
			lines := strings.SplitAfter(f.text, "\n")
			for i := range lines {
				for _, part := range [][]string{lines[:i], lines[i:]} {
					var d Diagnosis
					_ = d.ReadLog(f.name, strings.NewReader(strings.Join(part, ""))) // a part may be empty or unrecognisable
					if d.Failed() {
						t.Fatalf("%s cut at line %d gives %+v", f.name, i, d.Findings())
					}
				}
			}
		}
	})
}
