package rollout_test

import (
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/aws/rds"
	"github.com/stepup-rds/stepup/internal/aws/store"
	"github.com/stepup-rds/stepup/internal/local"
	"github.com/stepup-rds/stepup/internal/local/asl"
	"github.com/stepup-rds/stepup/internal/simulator"
)

// A bucket is an account's rate limit on the virtual clock, shared by all its calls.
type bucket struct {
	rds             *simulator.RDS
	now             func() time.Time
	perSecond, size float64

	mu             sync.Mutex
	tokens         float64
	filled         time.Time
	calls, refused int
}

func (b *bucket) Do(request *http.Request) (*http.Response, error) {
	b.mu.Lock()
	b.tokens, b.filled = min(b.size, b.tokens+b.now().Sub(b.filled).Seconds()*b.perSecond), b.now()
	admitted := b.tokens >= 1 || b.size == 0
	if b.calls++; admitted {
		b.tokens--
	} else {
		b.refused++
	}
	b.mu.Unlock()
	if admitted {
		return b.rds.Do(request)
	}
	const throttled = `<ErrorResponse><Error><Code>Throttling</Code><Message>Rate exceeded</Message></Error></ErrorResponse>`
	return &http.Response{StatusCode: http.StatusBadRequest, Header: http.Header{}, Body: io.NopCloser(strings.NewReader(throttled))}, nil
}

// A measure is what a fleet took.
type measure struct {
	local.FleetEnding
	calls, throttled, largestPayload, bound int
	// mostRetries is the longest that throttling held up one step of a child.
	mostRetries int
	allocated   uint64
}

// upgradeAll runs two waves to their end. A limit of no size lets every call through.
func upgradeAll(tb testing.TB, scenario simulator.Scenario, file []byte, limit *bucket) (m measure) {
	tb.Helper()
	clock := local.NewVirtualClock(scenario.Date)
	limit.rds, limit.now = must(simulator.New(scenario, clock.Now)), clock.Now
	runner := local.NewFleetRunner(local.NewRunner(rds.New(local.SimulatedConfig(scenario, limit)), new(store.Memory), clock))
	runner.Observe = func(t asl.Transition) { m.largestPayload = max(m.largestPayload, len(t.Input)) }
	for name, handle := range runner.Children.Handlers {
		retries := map[string]int{} // by payload; the virtual clock runs one child at a time
		runner.Children.Handlers[name] = func(ctx context.Context, payload []byte) ([]byte, error) {
			output, err := handle(ctx, payload)
			if err != nil {
				retries[string(payload)]++
				m.mostRetries = max(m.mostRetries, retries[string(payload)])
			}
			return output, err
		}
	}
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	m.FleetEnding = must(runner.Run(tb.Context(), "many", file))
	runtime.ReadMemStats(&after)
	m.calls, m.throttled, m.allocated = limit.calls, limit.refused, after.TotalAlloc-before.TotalAlloc
	m.bound = must(runner.Children.Store.Fleet(tb.Context(), "many")).Events()
	if !m.Succeeded || m.Result.Counts[api.Upgraded] != len(scenario.Instances) || len(limit.rds.Upgrades()) != len(scenario.Instances) {
		tb.Fatalf("got %s after %d upgrades: %s", m.Result.Outcome, len(limit.rds.Upgrades()), m.Result.Summary)
	}
	return m
}

// many has n databases, a fifth of them in staging, whose upgrades take a minute.
func many(n int) simulator.Scenario {
	s := account(slices.Repeat([]int{1}, n/5), slices.Repeat([]int{1}, n-n/5))
	s.Timing.StartLag = new(simulator.Duration(0))
	return s
}

var wide = twoWaves("", `, "maxConcurrency": 20, "bake": "10m"`, `, "maxConcurrency": 40`)

func throttling() *bucket { return &bucket{perSecond: 5, size: 40} }

func TestCallsAndEventsGrowLinearly(t *testing.T) {
	t.Parallel()
	small, large := upgradeAll(t, many(10), wide, new(bucket)), upgradeAll(t, many(40), wide, new(bucket))
	if large.calls > 4*small.calls || large.Events > 4*small.Events || large.Events > large.bound {
		t.Errorf("10 databases take %d calls and %d events; 40 take %d and %d, with a bound of %d", small.calls, small.Events, large.calls, large.Events, large.bound)
	}
}

func TestAFleetOutlastsThrottling(t *testing.T) {
	t.Parallel()
	if m := upgradeAll(t, many(50), wide, &bucket{perSecond: 1, size: 15}); m.throttled == 0 || m.Events > m.bound {
		t.Errorf("%d calls were throttled, and the history has %d events with a bound of %d", m.throttled, m.Events, m.bound)
	}
}

// BenchmarkScale shows, for each database, that time, calls and memory hold level from 100 to 1,000.
func BenchmarkScale(b *testing.B) {
	for _, c := range []struct {
		n     int
		limit func() *bucket
		name  string
	}{{100, func() *bucket { return new(bucket) }, ""}, {1000, func() *bucket { return new(bucket) }, ""}, {1000, throttling, "-throttled"}} {
		b.Run(fmt.Sprint(c.n, c.name), func(b *testing.B) {
			var m measure
			for b.Loop() {
				m = upgradeAll(b, many(c.n), wide, c.limit())
			}
			n := float64(c.n)
			b.ReportMetric(b.Elapsed().Seconds()*1000/float64(b.N)/n, "ms/db")
			b.ReportMetric(float64(m.calls)/n, "calls/db")
			b.ReportMetric(float64(m.throttled)/n, "throttled/db")
			b.ReportMetric(float64(m.allocated)/n/1e6, "MB/db")
			b.ReportMetric(float64(m.mostRetries), "most-retries")
			b.ReportMetric(m.Result.FinishedAt.Sub(m.Result.StartedAt).Minutes(), "simulated-minutes")
			b.ReportMetric(float64(m.Events), "events")
			b.ReportMetric(float64(m.largestPayload), "payload-bytes")
		})
	}
}

// BenchmarkSchedule holds 200 databases in two waves against the ideal: lanes that never stand
// idle and are perfectly balanced, with nothing but RDS's own time and the bake.
func BenchmarkSchedule(b *testing.B) {
	const startLag, bake, bar = 45 * time.Second, 10 * time.Minute, 1.05
	random := rand.New(rand.NewPCG(1, 2))
	waves, lanes, ideal := [][]int{make([]int, 40), make([]int, 160)}, []int{5, 10}, bake
	for i, wave := range waves {
		for j := range wave {
			wave[j] = 4 + random.IntN(5)
			ideal += (time.Duration(wave[j])*time.Minute + startLag) / time.Duration(lanes[i])
		}
	}
	for b.Loop() {
		r := upgradeAll(b, account(waves[0], waves[1]), twoWaves("", `, "maxConcurrency": 5, "bake": "10m"`, `, "maxConcurrency": 10`), new(bucket)).Result
		ratio := r.FinishedAt.Sub(r.StartedAt).Seconds() / ideal.Seconds()
		if b.ReportMetric(ratio, "over-ideal"); ratio > bar {
			b.Errorf("the fleet took %.3f of the ideal %s, and the bar is %.2f", ratio, ideal, bar)
		}
	}
}
