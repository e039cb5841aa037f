package simulator

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestASetupFileReadsAsEditorsSaveIt(t *testing.T) {
	read := func(saved string) (string, error) {
		dir := t.TempDir()
		if err := os.WriteFile(filepath.Join(dir, "setup.sql"), []byte(saved), 0o600); err != nil {
			t.Fatal(err)
		}
		script, err := readSetup(dir, "setup.sql")
		return script.Text, err
	}
	for _, saved := range []string{"é;", "\ufeffé;", "\xff\xfe\xe9\x00;\x00", "\xfe\xff\x00\xe9\x00;"} {
		if got, err := read(saved); err != nil || got != "é;" {
			t.Errorf("%q reads as %q, %v", saved, got, err)
		}
	}
	if _, err := read("SELECT 1;\nSELECT 2;\x00 SELECT 3;"); err == nil || !strings.Contains(err.Error(), "line 2") {
		t.Errorf("a NUL character gives %v", err)
	}
}
