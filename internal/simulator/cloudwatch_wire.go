package simulator

import (
	"fmt"
	"io"
	"net/http"
	"net/url"
	"path"
	"strconv"
	"time"

	"github.com/aws/smithy-go/encoding/cbor"
)

// cborProtocol is what the SDK speaks to CloudWatch.
const cborProtocol = "rpc-v2-cbor"

// readCBOR reads a CloudWatch call, and spells its parameters as the Query
// protocol would, so that faults and the record treat both services alike.
func (q *request) readCBOR(httpReq *http.Request) error {
	q.cloudWatch, q.action, q.Values = true, path.Base(httpReq.URL.Path), url.Values{}
	q.Set("Action", q.action)
	if httpReq.Body == nil {
		return nil
	}
	body, err := io.ReadAll(httpReq.Body)
	if err != nil || len(body) == 0 {
		return err
	}
	input, err := cbor.Decode(body)
	if err != nil {
		return refuse("SerializationException", "The request is not CBOR: %v", err)
	}
	members, _ := input.(cbor.Map)
	for name, value := range members {
		flatten(q.Values, name, value)
	}
	return nil
}

func flatten(into url.Values, key string, value cbor.Value) {
	switch v := value.(type) {
	case cbor.Map:
		for name, member := range v {
			flatten(into, key+"."+name, member)
		}
	case cbor.List:
		for i, item := range v {
			flatten(into, key+".member."+strconv.Itoa(i+1), item)
		}
	case *cbor.Tag:
		if t, err := cbor.AsTime(v); err == nil {
			into.Set(key, timestamp(t))
		}
	default:
		into.Set(key, fmt.Sprint(v))
	}
}

func cborTime(t time.Time) cbor.Value {
	const secondsSinceEpoch = 1
	return &cbor.Tag{ID: secondsSinceEpoch, Value: cbor.Float64(t.Unix())}
}

func cborError(failure *apiError) []byte {
	return cbor.Encode(cbor.Map{"__type": cbor.String(failure.code), "message": cbor.String(failure.message)})
}
