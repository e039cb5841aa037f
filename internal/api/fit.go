package api

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/stepup-rds/stepup/internal/database"
)

// Fit returns the findings within about limit bytes of JSON. Objects go first, and are counted;
// then evidence and long texts; and last, whole findings, the least grave first.
func (fs Findings) Fit(limit int) Findings {
	if len(fs) == 0 || size(fs) <= limit {
		return fs
	}
	fs = slices.Clone(fs)
	fs.Sort()
	for keep := 64; keep >= 1 && size(fs) > limit; keep /= 2 {
		for i := range fs {
			fs[i].shorten(keep)
		}
	}
	whole := len(fs)
	for len(fs) > 1 && size(fs) > limit {
		fs = fs[:len(fs)*3/4]
	}
	if len(fs) < whole {
		fs.Add(Note(FindingsOmitted, "", fmt.Sprintf("%d more findings were left out to keep the result within its size limit.", whole-len(fs)), "Deal with these, and run it again."))
	}
	return fs
}

func (f *Finding) shorten(keep int) {
	if len(f.Objects) > keep {
		f.Objects, f.ObjectsOmitted = f.Objects[:keep], f.ObjectsOmitted+len(f.Objects)-keep
	}
	f.Evidence = f.Evidence[:min(len(f.Evidence), keep)]
	f.Summary, f.Fix = clip(f.Summary, 400*keep), clip(f.Fix, 400*keep)
}

// clip cuts text at the end of a line where it can, so that no half of a SQL statement is left to run.
func clip(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	if line := strings.LastIndexByte(text[:limit], '\n'); line > 0 {
		return text[:line] + "\n-- cut short"
	}
	return strings.ToValidUTF8(text[:limit], "") + "..."
}

// Abridge returns the result within limit bytes of JSON. The findings are the last to give way.
func (r Result) Abridge(limit int) Result {
	cuts := []func(){
		func() { r.Findings = r.Findings.Fit(limit / 2) },
		func() {
			r.Members = slices.Clone(r.Members)
			for i := range r.Members {
				r.Members[i].Instances = nil
			}
		},
		func() { r.HandBack, r.Alarms = nil, nil },
		func() { r.Steps = []Step{} },
		func() { r.Members, r.Created = []database.Member{}, r.Created[:min(len(r.Created), 20)] },
		func() { r.Findings, r.Summary = r.Findings.Fit(limit/8), clip(r.Summary, limit/16) },
	}
	for ; len(cuts) > 0 && size(r) > limit; cuts = cuts[1:] {
		r.Abridged = true
		cuts[0]()
	}
	return r
}

func size(v any) int { return len(encode(v)) }

func encode(v any) []byte {
	data, err := json.Marshal(v)
	if err != nil {
		panic(err) // the documents hold only strings, numbers and times
	}
	return data
}
