package display

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"strings"
	"sync"
	"time"

	"charm.land/lipgloss/v2"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/run"
)

// A Progress shows a run as it goes: a line for each thing that happens and, on a terminal, a live
// table of the members beneath them.
type Progress struct {
	screen *Screen
	now    func() time.Time
	stop   func()

	mu       sync.Mutex // guards the rest
	input    []byte
	state    run.State
	told     map[string]api.StepStatus
	spoke    bool
	lastTold time.Time
	// width is that of the longest name so far, so that the column stays put when a copy or green has gone.
	width int
	// drawn is the height of the live table on the screen.
	drawn int
}

// heartbeat is the longest real time for which plain lines stay silent, since CI systems end a job that prints nothing.
const heartbeat = 9 * time.Minute

// Progress starts showing a run. Close it before printing anything else.
func (s *Screen) Progress(now func() time.Time) *Progress {
	p := &Progress{screen: s, now: now, told: map[string]api.StepStatus{}, lastTold: time.Now()}
	p.state.StartedAt = now() // until the run's own is known
	p.stop = Every(time.Second, p.tick)
	return p
}

// Every calls do at an interval, until stop has returned.
func Every(interval time.Duration, do func()) (stop func()) {
	done := make(chan struct{})
	var ticking sync.WaitGroup
	ticking.Go(func() {
		for {
			select {
			case <-done:
				return
			case <-time.After(interval):
				do()
			}
		}
	})
	return func() { close(done); ticking.Wait() }
}

func (p *Progress) tick() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if !p.screen.styled && time.Since(p.lastTold) >= heartbeat {
		p.tell(time.Time{}, "", faint, "still watching")
	}
	p.draw()
}

// Show takes the input of a state that the run has entered. What is not a run's state is ignored.
func (p *Progress) Show(input []byte) {
	p.mu.Lock()
	defer p.mu.Unlock()
	var state run.State
	// Choice and Wait states pass their input on, so most states bring no news.
	if bytes.Equal(input, p.input) || json.Unmarshal(input, &state) != nil || len(state.Job().Plan.Steps) == 0 {
		return
	}
	waited := p.state.Job().Waiting
	p.input, p.state = input, state
	for _, step := range state.Job().Plan.Steps {
		key := fmt.Sprint(step.Hop, step.Member.ARN, step.Summary)
		if step.Status != p.told[key] && step.Status != api.StepPlanned {
			style, news := news(step)
			p.tell(step.FinishedAt, step.Member.ID, style, news)
		}
		p.told[key] = step.Status
	}
	if state.Job().Waiting != waited && state.Job().Waiting != "" {
		p.tell(time.Time{}, "", faint, "waiting: "+state.Job().Waiting)
	}
	p.draw()
}

// Close removes the live table.
func (p *Progress) Close() {
	p.stop()
	p.erase()
	if p.spoke {
		p.screen.print()
	}
}

// tell prints a line about something that happened at a time, which is now if it is zero.
func (p *Progress) tell(at time.Time, member string, style lipgloss.Style, text string) {
	if text == "" {
		return
	}
	for _, m := range p.state.Job().Database.Members {
		p.width = max(p.width, len(m.ID))
	}
	p.erase()
	s := p.screen
	lead := "  " + s.paint(faint, elapsed(cmp.Or(at, p.now()).Sub(p.state.StartedAt))) + "  " + s.paint(bold, fmt.Sprintf("%-*s", p.width, member)) + "  "
	if member == "" { // it may hold a command to copy
		s.print(lead, s.paint(style, text))
	} else {
		s.paragraph(lead, style, text)
	}
	p.spoke, p.lastTold = true, time.Now()
}

// news words a step's new status; nothing if it is not worth a line.
func news(step api.Step) (lipgloss.Style, string) {
	subject := map[api.Action]string{
		api.CarryGroups: "groups", api.TakeSnapshot: "snapshot", api.UpgradeMember: "upgrade to " + step.To, api.RestoreSettings: "settings",
		api.Rehearse: "rehearsal", api.BuildGreen: "green", api.SwitchOver: "switchover", api.Analyze: "ANALYZE",
		api.Follow: "replication to old blue", api.RemoveReplication: "removal of the replication", api.Compare: "comparison",
		api.ReadyOldBlue: "preparation of old blue", api.StopWrites: "stop of writes", api.SetAside: "rename of the upgraded database",
		api.Release: "end of the replication", api.TakeName: "rename of the old database", api.Open: "verification",
	}[step.Action]
	switch step.Status {
	case api.StepWatching:
		return plain, subject + " may be queued or under way already; watching"
	case api.StepUncertain:
		return yellow, subject + " was sent, and RDS did not answer; watching"
	case api.StepRequested:
		return plain, subject + " requested"
	case api.StepRunning:
		if step.Action == api.TakeSnapshot {
			return plain, ""
		}
		return yellow, subject + " under way"
	case api.StepDone:
		if took := step.FinishedAt.Sub(step.StartedAt).Round(time.Second); took > 0 {
			return green, subject + " done in " + took.String()
		}
		return green, subject + " done"
	case api.StepFailed, api.StepRefused:
		return red, subject + " " + string(step.Status)
	case api.StepPlanned, api.StepSkipped:
	}
	return faint, subject + " " + string(step.Status)
}

func (p *Progress) draw() {
	members := p.state.Job().Database.Members
	columns, height := p.screen.size()
	if !p.screen.styled || len(members) == 0 || len(members)+3 > height {
		return
	}
	rows := memberRows(members)
	for i, m := range members {
		for _, step := range p.state.Job().Plan.Steps {
			if step.Member.ARN == m.ARN && step.Status.InFlight() {
				rows[i] = append(rows[i], cell{yellow, elapsed(p.now().Sub(step.StartedAt))})
				break
			}
		}
	}
	lines := append([]string{""}, p.screen.table("  ", rows)...)
	lines = append(lines, "  "+p.screen.paint(faint, elapsed(p.now().Sub(p.state.StartedAt))+" elapsed"))
	p.erase()
	// A line that wrapped would throw the count of lines to erase.
	fmt.Fprintln(p.screen.w, plain.MaxWidth(columns-1).Render(strings.Join(lines, "\n")))
	p.drawn = len(lines)
}

func (p *Progress) erase() {
	if p.drawn > 0 {
		fmt.Fprintf(p.screen.w, "\x1b[%dF\x1b[J", p.drawn)
		p.drawn = 0
	}
}

func elapsed(d time.Duration) string {
	seconds := int(max(d, 0).Seconds())
	return fmt.Sprintf("%d:%02d:%02d", seconds/3600, seconds/60%60, seconds%60)
}
