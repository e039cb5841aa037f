package diagnose

import (
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stepup-rds/stepup/internal/api"
)

func FuzzPostgresInternal(f *testing.F) { fuzzParser[pgInternalParser](f) }
func FuzzPostgresServer(f *testing.F)   { fuzzParser[pgServerParser](f) }
func FuzzPostgresTool(f *testing.F)     { fuzzParser[pgToolParser](f) }
func FuzzPostgresList(f *testing.F)     { fuzzParser[pgListParser](f) }
func FuzzPostgresPrecheck(f *testing.F) { fuzzParser[pgPrecheckParser](f) }
func FuzzMySQLError(f *testing.F)       { fuzzParser[mysqlErrorParser](f) }
func FuzzPrePatch(f *testing.F)         { fuzzParser[prePatchParser](f) }
func FuzzJSON(f *testing.F)             { fuzzParser[jsonParser](f) }
func FuzzEvents(f *testing.F)           { fuzzParser[eventParser](f) }

// FuzzReadLog covers decoding, recognition and the passing of lines between parsers.
func FuzzReadLog(f *testing.F) {
	for _, seed := range seeds(f) {
		f.Add(seed.name, seed.text)
	}
	f.Fuzz(func(t *testing.T, name, text string) {
		var d Diagnosis
		_ = d.ReadLog(name, strings.NewReader(text)) // most inputs are no log
		checkInvariants(t, &d)
	})
}

// fuzzParser gives one parser every line, starting from the seeds that it recognises.
func fuzzParser[T any, P interface {
	*T
	parser
}](f *testing.F) {
	f.Helper()
	for _, seed := range seeds(f) {
		if slices.ContainsFunc(strings.Split(seed.text, "\n"), func(line string) bool { return P(new(T)).opens([]byte(line)) }) {
			f.Add(seed.text)
		}
	}
	f.Fuzz(func(t *testing.T, text string) {
		var d Diagnosis
		p := P(new(T))
		for line := range strings.SplitSeq(text, "\n") {
			p.opens([]byte(line))
			p.read([]byte(line))
		}
		p.finish(&d, "log")
		checkInvariants(t, &d)
	})
}

func seeds(tb testing.TB) []file {
	tb.Helper()
	files := one(started + "\n" + cannot + "PreUpgrade checks failed:\npg_restore: error: ERROR: x\n" + rolledBack)
	for _, c := range loadCases(tb, "testdata/postgres", "testdata/mysql") {
		files = append(files, c.files...)
	}
	for _, e := range slices.Concat(postgresExamples, mysqlExamples) {
		files = append(files, e.files...)
	}
	return slices.DeleteFunc(files, func(f file) bool { return len(f.text) > 6<<10 })
}

func checkInvariants(t *testing.T, d *Diagnosis) {
	t.Helper()
	findings := d.Findings()
	if d.Failed() != findings.Blocked() {
		t.Errorf("Failed() = %v with %+v", d.Failed(), findings)
	}
	for _, f := range findings {
		if !isKnown(f.Code) || f.Severity == "" || f.Summary == "" || f.Fix == "" || f.Objects == nil {
			t.Errorf("incomplete finding %+v", f)
		}
		for _, text := range slices.Concat([]string{f.Resource, f.Summary, f.Source}, strings.Split(f.Fix, "\n"), f.Objects, f.Evidence) {
			if !utf8.ValidString(text) || strings.ContainsFunc(text, isUnsafe) {
				t.Errorf("%q is not safe to print", text)
			}
		}
	}
}

func isKnown(code api.Code) bool {
	return slices.ContainsFunc(slices.Concat(postgresCauses, mysqlCauses, generalCauses, surveyCauses), func(c *cause) bool { return c.code == code })
}
