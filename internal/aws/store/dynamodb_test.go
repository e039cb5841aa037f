//go:build external

package store_test

import (
	"crypto/rand"
	"net/http"
	"sync"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"

	"github.com/stepup-rds/stepup/internal/aws/store"
	"github.com/stepup-rds/stepup/test/moto"
)

// oneAtATime makes moto's conditional writes atomic, as DynamoDB's are. Calls still interleave.
type oneAtATime struct{ sync.Mutex }

func (c *oneAtATime) Do(request *http.Request) (*http.Response, error) {
	c.Lock()
	defer c.Unlock()
	return http.DefaultClient.Do(request)
}

func TestDynamoDB(t *testing.T) {
	api := dynamodb.NewFromConfig(moto.Start(t).Config(), func(o *dynamodb.Options) { o.HTTPClient = new(oneAtATime) })
	newTable := func(t *testing.T) store.Table {
		table := store.DynamoDB{API: api, Table: rand.Text()}
		_, err := api.CreateTable(t.Context(), &dynamodb.CreateTableInput{
			TableName: &table.Table, BillingMode: types.BillingModePayPerRequest,
			KeySchema: []types.KeySchemaElement{
				{AttributeName: aws.String("kind"), KeyType: types.KeyTypeHash}, {AttributeName: aws.String("name"), KeyType: types.KeyTypeRange},
			},
			AttributeDefinitions: []types.AttributeDefinition{
				{AttributeName: aws.String("kind"), AttributeType: "S"}, {AttributeName: aws.String("name"), AttributeType: "S"},
			},
		})
		check(t, err)
		return table
	}
	suite(t, newTable)

	t.Run("a write repeated after a lost reply", func(t *testing.T) {
		table := newTable(t)
		for _, swap := range [][2]string{{"", "1"}, {"", "1"}, {"1", "2"}, {"1", "2"}} {
			check(t, table.Swap(t.Context(), item("a", "x", swap[1]), swap[0]))
		}
	})
	t.Run("a missing table", func(t *testing.T) {
		wantError(t, storeAt(store.DynamoDB{API: api, Table: "missing"}, noon).Hold(t.Context(), lease("first")), store.ErrUnavailable)
	})
}
