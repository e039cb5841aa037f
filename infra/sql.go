package main

import "github.com/stepup-rds/stepup/internal/deployed"

// connectSQL lets the functions that have work inside a database call the one in its network, at
// the version that was deployed with them.
func (d *deployment) connectSQL(all []function) {
	inNetwork, exists := d.functions[function{name: inspector}.placeholder()]
	for _, f := range all {
		if caller := d.functions[f.placeholder()]; exists && f.sendsSQL {
			caller.AddEnvironment(new(deployed.SQLVariable), inNetwork.CurrentVersion().FunctionArn(), nil)
			d.allow(caller.Role(), grant{actions: actions("lambda", "InvokeFunction"), on: []string{*inNetwork.FunctionArn() + ":*"}})
		}
	}
}
