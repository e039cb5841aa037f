package diagnose

import (
	"bytes"
	"slices"
)

// A lineRing holds the last few lines that are not blank, and reuses their memory.
type lineRing struct {
	size  int
	slots [][]byte
	added int
}

func (r *lineRing) add(line []byte) {
	if len(bytes.TrimSpace(line)) == 0 {
		return
	}
	i := r.added % r.size
	if i == len(r.slots) {
		r.slots = append(r.slots, nil)
	}
	r.slots[i] = append(r.slots[i][:0], line[:min(len(line), maxKept)]...)
	r.added++
}

func (r *lineRing) reset() { r.added = 0 }

func (r *lineRing) dropped() int { return max(0, r.added-r.size) }

func (r *lineRing) lines() []string {
	var lines []string
	for i := r.dropped(); i < r.added; i++ {
		lines = append(lines, string(r.slots[i%r.size]))
	}
	return lines
}

// sampleHalf is how many items a sample keeps from each end.
const sampleHalf = 500

// A sample holds the first and the last items of a sequence of any length. In a flood of errors
// the first show how it began, and the last what ended the run.
type sample[T any] struct {
	head, tail []T
	dropped    int
}

// add returns the stored item, which may be completed until the next call.
func (s *sample[T]) add(item T) *T {
	switch {
	case len(s.head) < sampleHalf:
		s.head = append(s.head, item)
		return &s.head[len(s.head)-1]
	case len(s.tail) < sampleHalf:
		s.tail = append(s.tail, item)
		return &s.tail[len(s.tail)-1]
	default:
		slot := &s.tail[s.dropped%sampleHalf]
		*slot = item
		s.dropped++
		return slot
	}
}

func (s *sample[T]) items() []T {
	oldest := s.dropped % sampleHalf
	return slices.Concat(s.head, s.tail[oldest:], s.tail[:oldest])
}

// An objectSet holds distinct objects in the order met, and counts those it has no room for.
type objectSet struct {
	items   []object
	seen    map[[3]string]bool
	omitted int
}

const (
	maxObjectsKept = 1000
	// maxNameLength is above that of any qualified name, so only garbage is ever cut.
	maxNameLength = 600
)

func (s *objectSet) full() bool { return len(s.items) >= maxObjectsKept }

func (s *objectSet) add(objects ...object) {
	for _, o := range objects {
		key := [3]string{o.database, o.name, o.detail}
		switch {
		case o.name == "" || s.seen[key]:
		case s.full():
			s.omitted++
		default:
			if s.seen == nil {
				s.seen = map[[3]string]bool{}
			}
			s.seen[key] = true
			s.items = append(s.items, o)
		}
	}
}

func (s *objectSet) addAll(other objectSet) {
	s.add(other.items...)
	s.omitted += other.omitted
}
