package diagnose

import (
	"bufio"
	"bytes"
	"errors"
	"io"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	// bufferSize is the longest line that is delivered in one piece.
	bufferSize = 64 << 10
	sniffSize  = 4 << 10
)

// noBreakSpace stands for a space in a log that was copied from a web page.
var noBreakSpace = []byte("\u00a0")

// A lineSink receives a file's text. The slices are valid only during the call.
type lineSink interface {
	line(text []byte)
	// overflow continues a line that is longer than bufferSize.
	overflow(text []byte)
}

// readLines delivers r to the sink as UTF-8, without line endings.
func readLines(r io.Reader, sink lineSink) error {
	text, err := decode(r)
	if err != nil {
		return err
	}
	blank, midLine := true, false
	for {
		piece, err := text.ReadSlice('\n')
		full := errors.Is(err, bufio.ErrBufferFull)
		if len(piece) > 0 {
			for n := len(piece); n > 0 && (piece[n-1] == '\n' || piece[n-1] == '\r'); n-- {
				piece = piece[:n-1]
			}
			if bytes.Contains(piece, noBreakSpace) {
				piece = bytes.ReplaceAll(piece, noBreakSpace, []byte{' '})
			}
			blank = blank && len(bytes.TrimSpace(piece)) == 0
			if midLine {
				sink.overflow(piece)
			} else {
				sink.line(piece)
			}
		}
		midLine = full
		switch {
		case err == nil || full:
		case !errors.Is(err, io.EOF):
			return err
		case blank:
			return ErrEmpty
		default:
			return nil
		}
	}
}

// decode goes by a byte order mark, if there is one, and refuses what is not text.
func decode(r io.Reader) (*bufio.Reader, error) {
	text := bufio.NewReaderSize(transform.NewReader(r, unicode.BOMOverride(transform.Nop)), bufferSize)
	if head, _ := text.Peek(sniffSize); isBinary(head) { // an error comes again once the text before it is read
		return nil, ErrBinary
	}
	return text, nil
}

// isBinary tolerates colour codes and a few stray control characters, which real logs hold.
// Compressed data has about one in ten.
func isBinary(head []byte) bool {
	controls := 0
	for _, b := range head {
		if b < ' ' && b != '\n' && b != '\r' && b != '\t' && b != '\x1b' {
			controls++
		}
	}
	return controls > 2 && controls*16 > len(head) || hasPrefix(head, "\x1f\x8b", "PK\x03\x04")
}
