package simulator

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strings"
)

// answerWithFaults answers the request as the first call fault that fits has it.
func (r *RDS) answerWithFaults(req *request) reply {
	fault := r.callFault(req)
	failWith := func(status int, code, message string) reply {
		return req.fail(&apiError{status, cmp.Or(fault.Code, code), cmp.Or(fault.Message, message)})
	}
	switch fault.Kind {
	case Throttle:
		return failWith(http.StatusBadRequest, cmp.Or(r.switches.ThrottlingCode, "Throttling"), "Rate exceeded")
	case ServerError:
		return failWith(http.StatusInternalServerError, "InternalFailure", "An internal error has occurred. Please try your query again at a later time.")
	case AccessDenied:
		return failWith(http.StatusForbidden, "AccessDenied", fmt.Sprintf(
			"User: arn:%s:iam::%s:user/test is not authorized to perform: %s because no identity-based policy allows the %[3]s action",
			partition(req.region), Account, pick(req.cloudWatch, "cloudwatch:", "rds:")+req.action))
	case Refuse:
		return failWith(http.StatusBadRequest, codeCombination, "The request was refused.")
	default:
		return r.answerUnreliably(req, fault)
	}
}

// answerUnreliably lets the call through, though its reply may be old or lost.
func (r *RDS) answerUnreliably(req *request, fault CallFault) reply {
	remember := !isWrite(req.action) &&
		slices.ContainsFunc(r.scenario.Faults.Calls, func(f CallFault) bool { return f.Kind == StaleRead })
	key := req.region + " " + req.Encode()
	if last, ok := r.lastReplies[key]; ok && fault.Kind == StaleRead {
		return last
	}
	answer := r.answer(req)
	if remember {
		r.lastReplies[key] = answer
	}
	answer.lost = fault.Kind == LostReply
	return answer
}

// callFault counts the request against every fault that it fits, and returns
// the first that strikes.
func (r *RDS) callFault(req *request) (striking CallFault) {
	for i, fault := range r.scenario.Faults.Calls {
		if !fits(fault.Action, req.action) || !fits(fault.Region, req.region) || !req.mentions(fault.Resource) {
			continue
		}
		r.callFaultsSeen[i]++
		nth := r.callFaultsSeen[i] - fault.Skip
		if striking.Kind == "" && nth > 0 && (fault.Count == 0 || nth <= fault.Count) {
			striking = fault
		}
	}
	return striking
}

func (q *request) mentions(resource string) bool {
	for key := range q.Values {
		value := q.Get(key)
		if fits(resource, value[strings.LastIndex(value, ":")+1:]) {
			return true
		}
	}
	return false
}

// upgradeFault uses up the first fault that fits an upgrade, if any does.
func (r *RDS) upgradeFault(db *database, target string) *UpgradeFault {
	for i, fault := range r.scenario.Faults.Upgrades {
		named := db.goesBy(fault.Database) || db.origin != nil && db.origin.goesBy(fault.Database)
		spared := fault.Only == pick(db.origin == nil, OnlyCopies, OnlyOriginal)
		spent := fault.Count > 0 && r.upgradeFaultsUsed[i] >= fault.Count
		fault.Outcome = cmp.Or(fault.Outcome, RolledBack)
		if !named || spared || spent || !fits(fault.Region, db.region) || !fits(fault.Target, target) ||
			fault.Outcome == ReplicaBroken && db.source == nil {
			continue
		}
		r.upgradeFaultsUsed[i]++
		return &fault
	}
	return nil
}

// goesBy lets a global database's name stand for its primary.
func (db *database) goesBy(name string) bool {
	return fits(name, db.id) || db.global != nil && db.writer && fits(name, db.global.id)
}

// fits reports whether an optional condition is empty or names value.
func fits(condition, value string) bool {
	return condition == "" || strings.EqualFold(condition, value)
}
