package diagnose

import (
	"bufio"
	"bytes"
	"errors"
	"io"

	"golang.org/x/text/encoding"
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

// decode undoes a byte order mark and UTF-16, and refuses what is not text.
func decode(r io.Reader) (*bufio.Reader, error) {
	raw := bufio.NewReaderSize(&stickyReader{r: r}, bufferSize)
	head, _ := raw.Peek(sniffSize) // an error comes again once the text before it is read
	decoder := unicode.BOMOverride(unmarkedEncoding(head).NewDecoder())
	text := bufio.NewReaderSize(transform.NewReader(raw, decoder), bufferSize)
	if head, _ = text.Peek(sniffSize); isBinary(head) {
		return nil, ErrBinary
	}
	return text, nil
}

// unmarkedEncoding spots UTF-16 without a byte order mark: in a log, most high bytes are zero.
func unmarkedEncoding(head []byte) encoding.Encoding {
	var zeros [2]int
	for i, b := range head {
		if b == 0 {
			zeros[i%2]++
		}
	}
	most, few := len(head)/4, len(head)/32
	switch {
	case zeros[1] > most && zeros[0] <= few:
		return unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)
	case zeros[0] > most && zeros[1] <= few:
		return unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)
	default:
		return encoding.Nop
	}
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

// A stickyReader repeats its first error, which bufio.Reader.Peek would otherwise swallow.
type stickyReader struct {
	r   io.Reader
	err error
}

func (s *stickyReader) Read(p []byte) (n int, err error) {
	if s.err == nil {
		n, s.err = s.r.Read(p)
	}
	return n, s.err
}
