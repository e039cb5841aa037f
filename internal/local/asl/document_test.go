package asl

import (
	"bytes"
	"encoding/json"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// FuzzMembers holds the scanner to encoding/json.
func FuzzMembers(f *testing.F) {
	f.Add([]byte(`{}`))
	f.Add([]byte(`{ "a" : [1, {"]": "\\"}] , "\u0062":-1e3,"c":"\"}","d":null }`))
	f.Fuzz(func(t *testing.T, data []byte) {
		var want map[string]json.RawMessage
		if json.Unmarshal(data, &want) != nil || want == nil {
			return
		}
		got := map[string]json.RawMessage{}
		for key, value := range document(bytes.TrimSpace(data)).members() {
			var name string
			if err := json.Unmarshal(key, &name); err != nil {
				t.Fatal(err)
			}
			got[name] = json.RawMessage(value)
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("(-want +got):\n%s", diff)
		}
	})
}
