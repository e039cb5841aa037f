// Command first-flight is for the first person with an AWS account. It creates the smallest Aurora
// cluster, has the deployed stack upgrade it in one of four ways, records what RDS did where its
// documentation is silent, and deletes all that it caused. It states the cost and asks first.
package main

import (
	"context"
	"crypto/rand"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/service/rds"

	product "github.com/stepup-rds/stepup/internal/aws/rds"
	"github.com/stepup-rds/stepup/internal/aws/secrets"
	"github.com/stepup-rds/stepup/internal/aws/sfn"
)

func main() {
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, "first-flight:", err)
		os.Exit(1)
	}
}

func run() error {
	kindName := flag.String("flight", inPlace.name, "which flight: "+kindNames())
	secret := flag.String("secret-arn", "", "for way-back, a secret with a new username and password that features.sql.secretArns lists")
	securityGroup := flag.String("security-group", "", "the cluster's security group; for way-back it must admit this machine, the sql function and itself")
	subnetGroup := flag.String("subnet-group", "", "the DB subnet group, for an account without a default VPC")
	leftover := flag.String("delete", "", "only delete what the earlier flight of this `name` left behind")
	flag.Parse()
	if flag.NArg() > 0 {
		return fmt.Errorf("unexpected argument %q: see -help", flag.Arg(0))
	}
	chosen, err := chooseKind(*kindName, *secret)
	if err != nil {
		return err
	}

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	context.AfterFunc(ctx, stop) // a second interrupt ends the process at once

	access, err := config.LoadDefaultConfig(ctx)
	if err != nil {
		return err
	}
	if access.Region == "" {
		return errors.New("no region is set: set AWS_REGION to the stack's")
	}
	f := flight{
		rds: rds.NewFromConfig(access), product: product.New(access), kind: chosen, name: *leftover,
		subnetGroup: *subnetGroup, securityGroup: *securityGroup, secret: *secret, logins: secrets.Logins(access), addTable: addTable,
		in: os.Stdin, out: os.Stderr,
	}
	if f.name != "" {
		return f.removeLeftover(ctx)
	}

	client, err := sfn.Connect(ctx, access, "")
	if err == nil {
		err = client.Deployed(ctx)
	}
	if err == nil {
		f.caller, err = client.Whoami(ctx)
	}
	if err != nil {
		return err
	}
	f.stack, f.name = deployedStack{client}, namePrefix+strings.ToLower(rand.Text()[:10])
	f.keep = func(record []byte) error {
		f.say("The record is in %s.json.", f.name)
		return os.WriteFile(f.name+".json", record, 0o600)
	}
	return f.fly(ctx)
}

type deployedStack struct{ *sfn.Client }

func (s deployedStack) Cancel(ctx context.Context, name, by string) error {
	return s.Store().Cancel(ctx, name, by)
}
