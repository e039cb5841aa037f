package api_test

import (
	"flag"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

var update = flag.Bool("update", false, "rewrite the tables in docs/findings.md")

const (
	findingsPage = "../../docs/findings.md"
	tablesMarker = "<!-- `make docs` writes the rest of this page from internal/api/codes.go. -->\n"
)

var (
	codeComment = regexp.MustCompile(`^(\w+) \(((?:blocker|warning|info)(?:, (?:blocker|warning|info))*)\): (.+)$`)
	kebabCase   = regexp.MustCompile(`^[a-z0-9]+(-[a-z0-9]+)*$`)
)

func TestFindingsPageIsCurrent(t *testing.T) {
	page, err := os.ReadFile(findingsPage)
	if err != nil {
		t.Fatal(err)
	}
	introduction, _, found := strings.Cut(string(page), tablesMarker)
	if !found {
		t.Fatalf("docs/findings.md lacks the line %q", tablesMarker)
	}
	want := introduction + tablesMarker + codeTables(t)
	if *update && !t.Failed() {
		if err := os.WriteFile(findingsPage, []byte(want), 0o644); err != nil {
			t.Fatal(err)
		}
		return
	}
	if diff := cmp.Diff(want, string(page)); diff != "" {
		t.Errorf("docs/findings.md (+) differs from codes.go (-). Run `make docs`.\n%s", diff)
	}
}

// codeTables renders each block of constants in codes.go as a section.
func codeTables(t *testing.T) string {
	t.Helper()
	file, err := parser.ParseFile(token.NewFileSet(), "codes.go", nil, parser.ParseComments)
	if err != nil {
		t.Fatal(err)
	}
	var tables strings.Builder
	seen := map[string]bool{}
	for _, declaration := range file.Decls {
		block, ok := declaration.(*ast.GenDecl)
		if !ok || block.Tok != token.CONST {
			continue
		}
		if block.Doc == nil {
			t.Error("every block of codes needs a comment, which becomes its heading")
		}
		fmt.Fprintf(&tables, "\n## %s\n\n| Code | Severity | Meaning |\n| --- | --- | --- |\n", oneLine(block.Doc))
		for _, spec := range block.Specs {
			constant := spec.(*ast.ValueSpec)
			name, code := constant.Names[0].Name, strings.Trim(constant.Values[0].(*ast.BasicLit).Value, `"`)
			if seen[code] || !kebabCase.MatchString(code) {
				t.Errorf("the code %q of %s must be unique and in kebab-case", code, name)
			}
			seen[code] = true
			parts := codeComment.FindStringSubmatch(oneLine(constant.Doc))
			if parts == nil || parts[1] != name {
				t.Errorf("%s needs a comment above it such as: // %[1]s (blocker, warning): What it means.", name)
				continue
			}
			fmt.Fprintf(&tables, "| `%s` | %s | %s |\n", code, parts[2], strings.ReplaceAll(parts[3], "|", `\|`))
		}
	}
	return tables.String()
}

func oneLine(comment *ast.CommentGroup) string {
	return strings.TrimSuffix(strings.Join(strings.Fields(comment.Text()), " "), ".")
}
