package diagnose

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"
	"testing/iotest"
)

func TestFilesThatAreDeclined(t *testing.T) {
	var zipped bytes.Buffer
	w := gzip.NewWriter(&zipped)
	if _, err := w.Write([]byte(passedChecks)); err != nil || w.Close() != nil {
		t.Fatal("cannot compress")
	}
	texts := map[error][]string{
		ErrEmpty:  {"", " \r\n\n", "\uFEFF"},
		ErrBinary: {zipped.String(), "\x7fELF\x02\x01\x01\x00\x00\x00\x00\x00", strings.Repeat("\x00", 100)},
		ErrUnrecognised: {
			"hello\n", `{"id": "a", "title": "b", "status": "OK", "level": "error"}`, "1) Buy milk\n2) Call home - today\n",
			"2026-01-02 10:00:00 ERROR: no\n", "2026-01-02 10:00:00 [ERROR] no\n", "Database: shop\nUser: me\n", "Our upgrade failed, so we went home.\n",
			"CREATE TABLE \"ERROR:  No space left on device\" (id int);\n\\connect fatal\n",
		},
	}
	for want, texts := range texts {
		for _, text := range texts {
			var d Diagnosis
			if err := d.ReadLog("notes.txt", strings.NewReader(text)); !errors.Is(err, want) || len(d.Findings()) > 0 {
				t.Errorf("%q gives %v and %v, want %v", text, err, d.Findings(), want)
			}
		}
	}
}

func TestWhatPrecedesAReadErrorCounts(t *testing.T) {
	lost := errors.New("connection lost")
	var d Diagnosis
	err := d.ReadLog("log", iotest.OneByteReader(io.MultiReader(strings.NewReader(errorLog(preparedXA, aborting)), iotest.ErrReader(lost))))
	if !errors.Is(err, lost) || !d.Findings().Has("prepared-xa-transaction") {
		t.Errorf("got %v and %v", err, d.Findings())
	}
}

func TestFindingsStaySmall(t *testing.T) {
	const objects = 5000
	var list strings.Builder
	list.WriteString("In database: shop\n")
	for i := range objects {
		fmt.Fprintf(&list, "  %[1]s.%[1]s.%[1]s%d\n", strings.Repeat("<", 58), i)
	}
	var files []file
	for _, name := range []string{"reg", "aclitem", "abstime", "unknown", "composite", "line"} {
		files = append(files, file{"tables_using_" + name + ".txt", list.String()})
	}
	findings := diagnose(t, files...)
	if encoded, err := json.Marshal(findings); err != nil || len(encoded) > maxFindingsSize {
		t.Errorf("%d bytes, error %v", len(encoded), err)
	}
	for _, f := range findings {
		if len(f.Objects) == 0 || len(f.Objects)+f.ObjectsOmitted != objects || !strings.Contains(f.Fix, "and likewise for") {
			t.Errorf("%s shows %d objects and omits %d", f.Code, len(f.Objects), f.ObjectsOmitted)
		}
	}
}

func TestFileNames(t *testing.T) {
	kinds := map[string]string{
		"error/pg_upgrade_precheck.log": "upgrade", "error/pg_upgrade_internal.log.1766658000000": "upgrade",
		"error/pg_upgrade_dump_16384.log.17": "upgrade", "error/tables_using_reg.txt.17": "upgrade", "error/new_check.txt": "upgrade",
		"error/update_extensions.sql.17": "upgrade", "upgrade-prechecks.log": "upgrade", "PrePatchCompatibility.log": "upgrade", "upgradeFailure.log": "upgrade",
		"error/mysql-error.log": "server", "error/mysql-error-running.log.2026-12-25.10": "server",
		"error/postgresql.log.2026-12-25-10": "", "slowquery/mysql-slowquery.log": "", "error/pg_upgrade_dump_1.custom": "",
	}
	for name, kind := range kinds {
		if IsUpgradeLog(name) != (kind == "upgrade") || IsServerLog(name) != (kind == "server") {
			t.Errorf("%s: upgrade log %v, server log %v", name, IsUpgradeLog(name), IsServerLog(name))
		}
	}
}
