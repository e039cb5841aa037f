package plan

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/database"
	"github.com/stepup-rds/stepup/internal/window"
)

// WindowTime is how a window's opening is shown.
const WindowTime = "Mon 2 Jan 15:04 MST"

// Window returns the request's window. The database's own is its primary's, which RDS gives in UTC.
func Window(r api.Request, db database.Database) (window.Window, error) {
	if r.Window == api.OwnWindow {
		return window.Parse(db.Primary().Traits.Window + " UTC")
	}
	return window.Parse(r.Window)
}

// Timing checks when a plan would be carried out: inside its window, or else soon after its schedule fired.
func Timing(r api.Request, db database.Database, now time.Time) api.Findings {
	if r.Window == "" {
		// A schedule fires to the minute.
		if late := now.Sub(r.ScheduledTime); !r.ScheduledTime.IsZero() && late > r.Patience()+2*time.Minute {
			return api.Findings{api.Block(api.LateDelivery, db.ID,
				fmt.Sprintf("The schedule fired at %s, and its request has arrived %s late.", r.ScheduledTime.UTC().Format(time.RFC3339), late.Round(time.Minute)),
				"Let the next firing do the upgrade, or start it yourself at a time that suits.")}
		}
		return nil
	}
	w, err := Window(r, db)
	if err != nil {
		return api.Findings{api.Block(api.OutsideWindow, db.ID, "RDS gives no maintenance window for "+db.Primary().ID+".",
			`State one in the request, such as "sun:02:00-sun:04:00 UTC".`)}
	}
	if opens, closes := w.Next(now); opens.After(now) {
		return api.Findings{api.Note(api.OutsideWindow, db.ID,
			fmt.Sprintf("A run waits for the window, from %s to %s, and then plans again.", opens.Format(WindowTime), closes.Format(WindowTime)), "Nothing.")}
	}
	return nil
}

// Alarms returns a finding for each alarm that is not OK. One that does not exist never will be,
// so it blocks unless the hop is over.
func Alarms(alarms []api.Alarm, severity api.Severity) api.Findings {
	var findings api.Findings
	for _, alarm := range alarms {
		finding := api.Finding{Code: api.AlarmNotOK, Severity: severity, Resource: alarm.Name, Objects: []string{alarm.Name}}
		switch {
		case alarm.State == "OK":
			continue
		case alarm.AfterHop > 0:
			finding.Summary, finding.Fix = fmt.Sprintf("The alarm %s is %s after hop %d.", alarm.Name, alarm.State, alarm.AfterHop), "Check whether the upgrade is the cause."
		case alarm.State == api.AlarmMissing:
			finding.Severity, finding.Summary = api.Blocker, fmt.Sprintf("There is no alarm %s in %s, in the database's account.", alarm.Name, alarm.Region)
			finding.Fix = "Check its name and letter case. An alarm outside the primary's region needs its ARN, and one in another account cannot be read."
		default:
			finding.Summary, finding.Fix = fmt.Sprintf("The alarm %s is %s, and an upgrade starts only while it is OK.", alarm.Name, alarm.State), "Run the request when it has cleared."
		}
		findings.Add(finding)
	}
	return findings
}

// Unmanaged returns a blocker if the plan changes anything that lacks the tag which the deployed stack's roles go by.
func Unmanaged(db database.Database, p Plan) api.Findings {
	var names, commands []string
	need := func(ref database.Ref, tags map[string]string) {
		if tags[api.ManagedTag] != "true" {
			names = append(names, ref.ID)
			commands = append(commands, fmt.Sprintf("aws rds add-tags-to-resource --region %s --resource-name %s --tags Key=%s,Value=true", ref.Region, ShellWord(ref.ARN), api.ManagedTag))
		}
	}
	changed, global, whole := map[string]bool{}, false, false
	for _, step := range p.Steps {
		changed[step.Member.ARN], global = true, global || step.Call == api.ModifyGlobalCluster
		whole = whole || step.Action == api.SwitchOver
	}
	if db.Kind == database.KindGlobal && (global || whole) {
		need(db.Ref, db.Tags)
	}
	for _, m := range db.Members {
		for _, n := range m.Nodes() {
			// Auto scaling's readers come and go without the tag. Only the writer's logs are read.
			if writer, _ := m.LogHost(); (changed[m.ARN] || whole) && (!n.AutoScaled() || n.Ref == writer) {
				need(n.Ref, n.Tags)
			}
		}
	}
	if len(names) == 0 {
		return nil
	}
	return api.Findings{api.Block(api.NotManaged, db.ID,
		fmt.Sprintf("The deployed stack modifies only what is tagged %s=true, and these are not: %s.", api.ManagedTag, strings.Join(names, ", ")),
		"Tag them, which the stack cannot do itself:\n"+strings.Join(commands, "\n"), names...)}
}

// Continues reports whether rest, planned from part of the way along a plan, is that plan's end.
func Continues(whole, rest Plan) bool {
	done := len(whole.Hops) - len(rest.Hops)
	return done >= 0 && slices.EqualFunc(whole.Hops[done:], rest.Hops, func(was, now Hop) bool {
		return was.To == now.To && !slices.ContainsFunc(now.Groups, func(a database.Attachment) bool {
			return !slices.ContainsFunc(was.Groups, func(b database.Attachment) bool { return a.Group == b.Group })
		})
	})
}
