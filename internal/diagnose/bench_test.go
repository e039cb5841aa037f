package diagnose

import (
	"io"
	"runtime"
	"strings"
	"testing"
)

// A hugeLog is a head, a filler repeated to any size, and a tail with the cause.
type hugeLog struct {
	name, head, filler, tail string
}

const outOfLocks = serverError + "ERROR:  out of shared memory\n"

var hugeLogs = []hugeLog{
	{"server-lines", "", serverError + "LOG:  checkpoint complete: wrote 11 buffers (0.1%); 0 WAL file(s) added\n", outOfLocks},
	{"server-one-line", serverError + "STATEMENT:  LOCK TABLE ", `"public"."t1", `, "\n" + outOfLocks},
	{"server-errors", "", serverError + "ERROR:  relation \"x\" is odd\n", outOfLocks},
	{"dump-lines", "", "pg_restore: creating TABLE \"public.events_1366\"\n", "pg_restore: error: out of memory\n"},
	{"internal-lines", passedChecks, "Checking for presence of required libraries                   ok\n", "Checking for tables WITH OIDS    fatal\n"},
	{"list-lines", "In database: shop\n", "  public.search_settings.config\n", ""},
	{"mysql-lines", errorLog(starting80), errorLog("[Warning] [MY-010068] [Server] CA certificate ca.pem is self signed."), errorLog(preparedXA, aborting)},
	{"prechecks-one-line", `{"checksPerformed":[{"id":"oldTemporalCheck","detectedProblems":[`,
		`{"level":"Error","dbObject":"shop.orders.created","description":"The column uses the old temporal format"},`, "]}]}"},
	{"prepatch-lines", "1) Usage of removed functions\n", "\tshop.top_orders - PROCEDURE uses removed function PASSWORD\n", "Errors: 1\n"},
	{"unrelated-lines", "", "10.0.0.1 - - [25/Dec/2026:10:00:00 +0000] \"GET /index.html HTTP/1.1\" 200 512\n", outOfLocks},
}

// A repeater yields a block over and over, and notes the most memory held meanwhile.
type repeater struct {
	block        string
	offset, left int
	peak         uint64
}

func (r *repeater) Read(p []byte) (int, error) {
	if r.offset == len(r.block) {
		if r.left--; r.left%16 == 0 {
			var m runtime.MemStats
			runtime.ReadMemStats(&m)
			r.peak = max(r.peak, m.Sys-m.HeapReleased)
		}
		r.offset = 0
	}
	if r.left <= 0 {
		return 0, io.EOF
	}
	n := copy(p, r.block[r.offset:])
	r.offset += n
	return n, nil
}

// read diagnoses a log of about the given size, and returns the peak memory of the process in MB.
func (l hugeLog) read(tb testing.TB, size int) float64 {
	tb.Helper()
	block := strings.Repeat(l.filler, 1<<20/len(l.filler))
	body := &repeater{block: block, left: size / len(block)}
	var d Diagnosis
	if err := d.ReadLog(l.name, io.MultiReader(strings.NewReader(l.head), body, strings.NewReader(l.tail))); err != nil {
		tb.Fatal(err)
	}
	if findings := d.Findings(); len(findings) != 1 || !findings.Blocked() {
		tb.Fatalf("want one blocker, got %+v", findings)
	}
	return float64(body.peak) / 1e6
}

func TestCauseIsFoundAfterAFlood(t *testing.T) {
	for _, l := range hugeLogs {
		t.Run(l.name, func(t *testing.T) { l.read(t, 2<<20) })
	}
}

func BenchmarkGigabyte(b *testing.B) {
	const size = 1 << 30
	for _, l := range hugeLogs {
		b.Run(l.name, func(b *testing.B) {
			b.SetBytes(size)
			peak := 0.0
			for b.Loop() {
				peak = max(peak, l.read(b, size))
			}
			b.ReportMetric(peak, "peak-MB")
			if peak >= 64 {
				b.Errorf("held %.0f MB", peak)
			}
		})
	}
}
