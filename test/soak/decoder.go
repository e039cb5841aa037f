package soak

import (
	"bytes"
	"context"
	"crypto/sha256"
	"io"
	"net/http"
	"reflect"
	"sync"

	"github.com/aws/smithy-go/middleware"
	smithyhttp "github.com/aws/smithy-go/transport/http"
)

// maxDecoded bounds the memory of a long run.
const maxDecoded = 2000

// decoded holds what the SDK made of recent replies, by their digest. Decoding XML would otherwise be
// the dearest part of a seed, and most replies have been seen before. Every call still reaches the simulator.
var decoded = struct {
	sync.Mutex
	outputs map[[sha256.Size]byte]any
}{outputs: map[[sha256.Size]byte]any{}}

// decodeOnce is an SDK option that spares its decoder the replies in decoded.
func decodeOnce(stack *middleware.Stack) (err error) {
	d := &decoder{}
	d.DeserializeMiddleware, err = stack.Deserialize.Swap(d.ID(), d)
	return err
}

type decoder struct {
	middleware.DeserializeMiddleware
}

func (*decoder) ID() string { return "OperationDeserializer" }

func (d *decoder) HandleDeserialize(ctx context.Context, in middleware.DeserializeInput, next middleware.DeserializeHandler) (middleware.DeserializeOutput, middleware.Metadata, error) {
	out, metadata, err := next.HandleDeserialize(ctx, in)
	decode := func() (middleware.DeserializeOutput, middleware.Metadata, error) {
		return d.DeserializeMiddleware.HandleDeserialize(ctx, in, middleware.DeserializeHandlerFunc(
			func(context.Context, middleware.DeserializeInput) (middleware.DeserializeOutput, middleware.Metadata, error) {
				return out, metadata, err
			}))
	}
	response, ok := out.RawResponse.(*smithyhttp.Response)
	if err != nil || !ok || response.StatusCode != http.StatusOK {
		return decode()
	}
	body, _ := io.ReadAll(response.Body) // it is in memory
	response.Body = io.NopCloser(bytes.NewReader(body))
	content, _, _ := bytes.Cut(body, []byte("<ResponseMetadata>"))
	digest := sha256.Sum256(content)

	decoded.Lock()
	output, known := decoded.outputs[digest]
	decoded.Unlock()
	if !known {
		if out, metadata, err = decode(); err != nil {
			return out, metadata, err
		}
		decoded.Lock()
		if len(decoded.outputs) >= maxDecoded {
			clear(decoded.outputs)
		}
		output, decoded.outputs[digest] = out.Result, out.Result
		decoded.Unlock()
	}
	// The SDK goes on to set the output's metadata, so each call has a shallow copy.
	own := reflect.New(reflect.TypeOf(output).Elem())
	own.Elem().Set(reflect.ValueOf(output).Elem())
	out.Result = own.Interface()
	return out, metadata, nil
}
