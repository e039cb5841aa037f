package store

import (
	"context"
	"errors"
	"strconv"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"

	"github.com/stepup-rds/stepup/internal/compress"
)

// DynamoDB is a Table whose partition key is "kind", whose sort key is "name", and whose TTL is "expires".
type DynamoDB struct {
	API   *dynamodb.Client
	Table string
}

// plainLimit is the most data that an item holds as text. DynamoDB takes 400 KB, and the result of the widest database is more.
const plainLimit = 380_000

type attributes = map[string]types.AttributeValue

func text(s string) types.AttributeValue { return &types.AttributeValueMemberS{Value: s} }

func keyOf(key Key) attributes { return attributes{"kind": text(key.Kind), "name": text(key.Name)} }

func itemOf(stored attributes) Item {
	read := func(name string) string {
		if value, ok := stored[name].(*types.AttributeValueMemberS); ok {
			return value.Value
		}
		return ""
	}
	if len(stored) == 0 {
		return Item{}
	}
	item := Item{Key: Key{read("kind"), read("name")}, Data: []byte(read("data")), Revision: read("revision")}
	if packed, ok := stored["compressed"].(*types.AttributeValueMemberB); ok {
		item.Data, _ = compress.Unpack(packed.Value) // without data, the item is reported as unreadable
	}
	if expires, ok := stored["expires"].(*types.AttributeValueMemberN); ok {
		seconds, _ := strconv.ParseInt(expires.Value, 10, 64)
		item.Expires = time.Unix(seconds, 0).UTC()
	}
	return item
}

// Get implements Table.
func (d DynamoDB) Get(ctx context.Context, key Key) (Item, error) {
	out, err := d.API.GetItem(ctx, &dynamodb.GetItemInput{TableName: &d.Table, Key: keyOf(key), ConsistentRead: aws.Bool(true)})
	if err != nil {
		return Item{}, err
	}
	return itemOf(out.Item), nil
}

// Put implements Table.
func (d DynamoDB) Put(ctx context.Context, item Item) error {
	_, err := d.API.PutItem(ctx, d.put(item))
	return err
}

// Swap implements Table. The SDK may repeat a write whose reply was lost, so its own revision passes too.
func (d DynamoDB) Swap(ctx context.Context, item Item, was string) error {
	input := d.put(item)
	input.ExpressionAttributeValues = attributes{":new": text(item.Revision)}
	input.ConditionExpression = aws.String("attribute_not_exists(revision) OR revision = :new")
	if was != "" {
		input.ExpressionAttributeValues[":was"] = text(was)
		input.ConditionExpression = aws.String("revision = :was OR revision = :new")
	}
	_, err := d.API.PutItem(ctx, input)
	if errors.As(err, new(*types.ConditionalCheckFailedException)) {
		return ErrConflict
	}
	return err
}

func (d DynamoDB) put(item Item) *dynamodb.PutItemInput {
	stored := keyOf(item.Key)
	stored["revision"] = text(item.Revision)
	if len(item.Data) > plainLimit {
		stored["compressed"] = &types.AttributeValueMemberB{Value: compress.Pack(item.Data)}
	} else {
		stored["data"] = text(string(item.Data))
	}
	if !item.Expires.IsZero() {
		stored["expires"] = &types.AttributeValueMemberN{Value: strconv.FormatInt(item.Expires.Unix(), 10)}
	}
	return &dynamodb.PutItemInput{TableName: &d.Table, Item: stored}
}

// Each implements Table.
func (d DynamoDB) Each(ctx context.Context, kind string, visit func(Item) bool) error {
	pages := dynamodb.NewQueryPaginator(d.API, &dynamodb.QueryInput{
		TableName: &d.Table, ConsistentRead: aws.Bool(true), ScanIndexForward: aws.Bool(false), Limit: aws.Int32(200),
		KeyConditionExpression:    aws.String("#kind = :kind"),
		ExpressionAttributeNames:  map[string]string{"#kind": "kind"},
		ExpressionAttributeValues: attributes{":kind": text(kind)},
	})
	for pages.HasMorePages() {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return err
		}
		for _, stored := range page.Items {
			if !visit(itemOf(stored)) {
				return nil
			}
		}
	}
	return nil
}
