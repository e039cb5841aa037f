package display

import (
	"fmt"
	"time"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/fleet"
)

// A FleetProgress shows a fleet as it goes: a line as each wave and each database starts and ends.
// It is not safe for concurrent use.
type FleetProgress struct {
	screen   *Screen
	now      func() time.Time
	told     []api.Outcome
	wave     string
	baking   time.Time
	stopped  bool
	lastTold time.Time
}

// FleetProgress starts showing a fleet.
func (s *Screen) FleetProgress(now func() time.Time) *FleetProgress {
	return &FleetProgress{screen: s, now: now, lastTold: time.Now()}
}

// Show tells what is new in where the fleet stands.
func (p *FleetProgress) Show(r fleet.Result) {
	if len(p.told) != len(r.Databases) {
		p.told = make([]api.Outcome, len(r.Databases))
	}
	width := 0
	for _, e := range r.Databases {
		width = max(width, len(e.Database))
	}
	first := 0
	for _, wave := range r.Waves {
		size := wave.Counts.Total()
		for i := first; i < first+size; i++ {
			if e := r.Databases[i]; e.Execution != "" && e.Outcome != p.told[i] {
				p.told[i] = e.Outcome
				p.database(r, wave, e, width, ended(p.told[first:first+size]))
			}
		}
		if first += size; wave.BakeUntil.After(p.baking) {
			p.baking = wave.BakeUntil
			p.tell(r, wave.BakeUntil.Add(-time.Duration(wave.Bake)), p.screen.paint(faint, "baking for "+wave.Bake.String()+"; then the alarms are checked"))
		}
	}
	if r.Findings.Blocked() && r.Counts[fleet.Running] > 0 && !p.stopped {
		p.stopped = true
		p.tell(r, p.now(), p.screen.paint(yellow, "nothing new starts; running upgrades are monitored until they end"))
	}
	if time.Since(p.lastTold) >= heartbeat {
		p.tell(r, p.now(), p.screen.paint(faint, "still watching: "+r.Counts.String()))
	}
}

func (p *FleetProgress) database(r fleet.Result, wave fleet.WaveResult, e fleet.Entry, width, ended int) {
	s := p.screen
	if p.wave != wave.Name {
		p.wave = wave.Name
		s.print(s.paint(bold, wave.Name))
	}
	name := s.paint(bold, fmt.Sprintf("%-*s", width, e.Database)) + "  "
	if e.Outcome == fleet.Running {
		p.tell(r, e.StartedAt, name+s.paint(plain, "started")+"  "+s.paint(faint, e.Execution))
		return
	}
	news := string(e.Outcome)
	if e.Outcome == api.Upgraded {
		news += fmt.Sprintf(" to %s in %s", e.Version, e.FinishedAt.Sub(e.StartedAt).Round(time.Second))
	}
	p.tell(r, e.FinishedAt, name+s.paint(outcomeStyle(e.Outcome), news)+"  "+s.paint(faint, fmt.Sprintf("%d of %d", ended, wave.Counts.Total())))
}

func ended(outcomes []api.Outcome) (n int) {
	for _, outcome := range outcomes {
		if outcome != "" && outcome != fleet.Running {
			n++
		}
	}
	return n
}

// tell prints a line, already painted, about something that happened at a time.
func (p *FleetProgress) tell(r fleet.Result, at time.Time, line string) {
	p.screen.print("  ", p.screen.paint(faint, elapsed(at.Sub(r.StartedAt))), "  ", line)
	p.lastTold = time.Now()
}

// Close sets the progress apart from what follows.
func (p *FleetProgress) Close() {
	if p.wave != "" {
		p.screen.print()
	}
}
