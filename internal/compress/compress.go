// Package compress shrinks the documents that would outgrow a limit of Step Functions or DynamoDB.
// It uses Zstandard, which finds a repeat anywhere in a document, where gzip looks back only 32 KiB.
package compress

import (
	"sync"

	"github.com/klauspost/compress/zstd"
)

// The options are valid, and they are all that these can fail on.
var (
	encoder = sync.OnceValue(func() *zstd.Encoder {
		e, _ := zstd.NewWriter(nil, zstd.WithEncoderConcurrency(1), zstd.WithWindowSize(4<<20), zstd.WithLowerEncoderMem(true))
		return e
	})
	decoder = sync.OnceValue(func() *zstd.Decoder {
		d, _ := zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxMemory(64<<20))
		return d
	})
)

// Pack compresses a document.
func Pack(document []byte) []byte { return encoder().EncodeAll(document, nil) }

// Unpack undoes Pack.
func Unpack(packed []byte) ([]byte, error) { return decoder().DecodeAll(packed, nil) }
