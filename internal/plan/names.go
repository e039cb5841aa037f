package plan

import (
	"crypto/sha256"
	"encoding/hex"
	"regexp"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

var notNameSafe = regexp.MustCompile(`[^a-z0-9]+`)

// Slug reduces text to what RDS allows inside a name: no double, leading or final hyphen.
func Slug(text string, limit int) string {
	s := notNameSafe.ReplaceAllString(strings.ToLower(text), "-")
	return strings.Trim(s[:min(len(s), limit)], "-")
}

// Digest returns a short, stable fingerprint of its parts.
func Digest(length int, parts ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(parts, "\x00")))
	return hex.EncodeToString(sum[:])[:length]
}

// ShellWord quotes text so that a command printed for the user takes it as one word.
func ShellWord(text string) string {
	// Quote fails only for a null byte, which no argument can hold.
	word, _ := syntax.Quote(strings.ReplaceAll(text, "\x00", ""), syntax.LangBash)
	return word
}
