package soak

import (
	"context"
	"time"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/aws/store"
)

// A table is the store's table as handlers reach it. Another execution may get in before any call.
type table struct{ store.Table }

func reach(ctx context.Context, name string, do func() error) error {
	in := invocationOf(ctx)
	in.sleep(0)
	return in.call("store."+name, name, func(kind FaultKind) error {
		switch kind {
		case StoreLostReply:
			_ = do()
		case StoreDown:
		default:
			return do()
		}
		in.hit()
		return errConnection
	})
}

func (t table) Get(ctx context.Context, key store.Key) (item store.Item, err error) {
	err = reach(ctx, "Get", func() (err error) {
		item, err = t.Table.Get(ctx, key)
		return err
	})
	return item, err
}

func (t table) Put(ctx context.Context, item store.Item) error {
	return reach(ctx, "Put", func() error { return t.Table.Put(ctx, item) })
}

func (t table) Swap(ctx context.Context, item store.Item, was string) error {
	return reach(ctx, "Swap", func() error { return t.Table.Swap(ctx, item, was) })
}

func (t table) Each(ctx context.Context, kind string, visit func(store.Item) bool) error {
	return reach(ctx, "Each", func() error { return t.Table.Each(ctx, kind, visit) })
}

// topic is the notifier. It is also the only place where an aborted execution's result comes out.
type topic struct{}

func (topic) Ended(ctx context.Context, result api.Result) error {
	in := invocationOf(ctx)
	return publish(in, func() { in.Result = &result })
}

func (topic) WayBackInTrouble(ctx context.Context, _ api.Result) error {
	return publish(invocationOf(ctx), func() {})
}

func (topic) ApprovalWanted(ctx context.Context, _ api.Result, _ time.Time) error {
	return publish(invocationOf(ctx), func() {})
}

func publish(in *invocation, deliver func()) error {
	return in.call("topic", "topic", func(kind FaultKind) error {
		if kind == TopicDown {
			in.hit()
			return errConnection
		}
		deliver()
		return nil
	})
}
