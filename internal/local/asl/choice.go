package asl

import (
	"errors"
	"strconv"
)

type choice struct {
	Choices []rule
	Default string
}

func (s *choice) successors() []string {
	var names []string
	for _, rule := range s.Choices {
		names = append(names, rule.Next)
	}
	if s.Default != "" {
		names = append(names, s.Default)
	}
	return names
}

func (s *choice) check() error {
	if len(s.Choices) == 0 {
		return errors.New("a Choice needs at least one rule")
	}
	return nil
}

func (s *choice) execute(r *run, input document) (string, document, error) {
	var value document
	for i := range s.Choices {
		rule := &s.Choices[i]
		// Rules mostly test the same variable, and finding it is most of the cost.
		if i == 0 || rule.Variable.source != s.Choices[i-1].Variable.source {
			var err error
			if value, err = rule.Variable.read(r, input); err != nil {
				return "", nil, err
			}
		}
		if rule.matches(value) {
			return rule.Next, input, nil
		}
	}
	if s.Default == "" {
		return "", nil, failf(errorRuntime, "no rule matches and there is no Default")
	}
	return s.Default, input, nil
}

type rule struct {
	Variable      path
	StringEquals  *string
	BooleanEquals *bool
	Next          string
}

func (c *rule) UnmarshalJSON(raw []byte) error {
	type plain rule
	if err := decodeOnly(raw, (*plain)(c), "Comment", "Variable", "StringEquals", "BooleanEquals", "Next"); err != nil {
		return err
	}
	if !c.Variable.given() || (c.StringEquals == nil) == (c.BooleanEquals == nil) {
		return errors.New("a rule needs a Variable and exactly one comparison")
	}
	return nil
}

// matches is false, and no error, for a value of another type.
func (c *rule) matches(value document) bool {
	if c.StringEquals != nil {
		return value.is(*c.StringEquals)
	}
	return string(value) == strconv.FormatBool(*c.BooleanEquals)
}
