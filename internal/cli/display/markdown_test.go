package display

import (
	"html"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	rendering "github.com/yuin/goldmark/renderer/html"
)

var tag = regexp.MustCompile(`<[^>]*>`)

// rendered returns the page that GitHub's dialect makes of a result filled with a text.
func rendered(t *testing.T, text string) string {
	t.Helper()
	s, out := terminal(0)
	s.Markdown(filledWith(text))
	var page strings.Builder
	gfm := goldmark.New(goldmark.WithExtensions(extension.GFM), goldmark.WithRendererOptions(rendering.WithUnsafe()))
	if err := gfm.Convert([]byte(out.String()), &page); err != nil {
		t.Fatal(err)
	}
	return page.String()
}

func TestTextNeverBecomesMarkup(t *testing.T) {
	want := tag.FindAllString(rendered(t, "plain"), -1)
	for _, text := range []string{
		"x | y", "x **bold** _it_ ~~gone~~ y", "x <img src=y> y", "x [link](y) ![image](y) y", "x `code` &amp; \\ y", "# heading", "> quote",
		"- item", "+ item", "1. item", "--- x", "x https://example.com www.example.com y", "x ww\x00w.example.com", "x ada@example.com",
		"x\n```\n# heading", "x\n``\x00`\n# heading", "x\n\n    indented",
	} {
		page := rendered(t, text)
		got, shown := tag.FindAllString(page, -1), strings.ReplaceAll(html.UnescapeString(tag.ReplaceAllString(page, "")), "\u200b", "")
		if !slices.Equal(got, want) {
			t.Errorf("%q changed the page's structure:\n%s", text, page)
		}
		if line := strings.Join(strings.Fields(printable(text)), " "); !strings.Contains(shown, "stepup: "+line+" unfinished") {
			t.Errorf("%q is not shown as it is:\n%s", text, shown)
		}
	}
}

func TestNobodyIsMentioned(t *testing.T) {
	outsideCode := regexp.MustCompile(`(?s)<pre>.*?</pre>`).ReplaceAllString(rendered(t, "ask @ada"), "")
	if strings.Contains(outsideCode, "@ada") {
		t.Errorf("the page mentions someone:\n%s", outsideCode)
	}
}
