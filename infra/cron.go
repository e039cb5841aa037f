package main

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// A cronField is one of the six fields of a Scheduler cron expression.
type cronField struct {
	name        string
	least, most int
	// words stand for the numbers from least upwards.
	words []string
	// special matches the forms that only this field takes, and captures the value inside one.
	special *regexp.Regexp
}

var cronFields = []cronField{
	{name: "minute", most: 59},
	{name: "hour", most: 23},
	{name: "day of the month", least: 1, most: 31, special: regexp.MustCompile(`^(?:\?|LW?|L-\d\d?|(\d+)W)$`)},
	{name: "month", least: 1, most: 12, words: strings.Fields("JAN FEB MAR APR MAY JUN JUL AUG SEP OCT NOV DEC")},
	{
		name: "day of the week", least: 1, most: 7, words: strings.Fields("SUN MON TUE WED THU FRI SAT"),
		special: regexp.MustCompile(`^(?:\?|L|(\w+)(?:L|#[1-5]))$`),
	},
	{name: "year", least: 1970, most: 2199},
}

// checkCron finds the mistakes that would otherwise fail a deployment halfway.
func checkCron(expression string) error {
	const example = `"0 3 ? * SUN *" is every Sunday at 03:00`
	fields := strings.Fields(strings.ToUpper(expression))
	if len(fields) != len(cronFields) || strings.ContainsAny(expression, "()") {
		return errors.New("write just the six fields, minute, hour, day of the month, month, day of the week and year: " + example)
	}
	for i, field := range cronFields {
		if !field.takes(fields[i]) {
			return fmt.Errorf("the %s cannot be %q: give values from %d to %d, or *", field.name, fields[i], field.least, field.most)
		}
	}
	if (fields[2] == "?") == (fields[4] == "?") {
		return errors.New("write ? for either the day of the month or the day of the week: " + example)
	}
	return nil
}

func (f cronField) takes(text string) bool {
	if f.special != nil {
		if match := f.special.FindStringSubmatch(text); match != nil {
			return match[1] == "" || f.holds(match[1])
		}
	}
	for item := range strings.SplitSeq(text, ",") {
		span, step, stepped := strings.Cut(item, "/")
		if n, err := strconv.Atoi(step); stepped && (err != nil || n < 1) {
			return false
		}
		first, last, ranged := strings.Cut(span, "-")
		if span != "*" && (!f.holds(first) || ranged && !f.holds(last)) {
			return false
		}
	}
	return true
}

func (f cronField) holds(value string) bool {
	n, err := strconv.Atoi(value)
	return err == nil && f.least <= n && n <= f.most || slices.Contains(f.words, value)
}
