package api_test

import (
	"os"
	"regexp"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestTheDocsListEveryCodeAndNoOther(t *testing.T) {
	codesIn := func(path, pattern string) []string {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		var codes []string
		for _, match := range regexp.MustCompile(pattern).FindAllSubmatch(text, -1) {
			codes = append(codes, string(match[1]))
		}
		if len(codes) == 0 {
			t.Fatalf("found no codes in %s", path)
		}
		return slices.Sorted(slices.Values(codes))
	}
	declared := codesIn("codes.go", `Code = "([a-z]+(?:-[a-z]+)*)"`)
	documented := codesIn("../../docs/findings.md", "(?m)^\\| `([^`]+)` \\|")
	if diff := cmp.Diff(declared, documented); diff != "" {
		t.Errorf("codes.go (-) and docs/findings.md (+) differ:\n%s", diff)
	}
}
