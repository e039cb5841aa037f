// Command planted shows that the simulation's checkers can fail. It plants each known bug in a
// scratch copy of the files concerned, builds the simulation over that, and expects a checker to
// catch it. Run it from the repository's root; arguments name the bugs to plant, by default all.
package main

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// maxSeeds is how many seeds a checker may need.
const maxSeeds = "2000"

func main() {
	chosen := bugs
	if names := os.Args[1:]; len(names) > 0 {
		chosen = slices.DeleteFunc(chosen, func(b bug) bool { return !slices.Contains(names, b.name) })
		if len(chosen) != len(names) {
			fmt.Fprintln(os.Stderr, "planted: each argument must name one bug in test/soak/planted/bugs.go")
			os.Exit(2)
		}
	}
	caught := 0
	for _, b := range chosen {
		violation, err := b.hunt(context.Background())
		if err != nil {
			fmt.Printf("FAILED %s: %v\n", b.name, err)
			continue
		}
		caught++
		fmt.Printf("caught %s: %s\n       %s\n", b.name, b.story, violation)
	}
	fmt.Printf("%d of %d planted bugs were caught\n", caught, len(chosen))
	if caught < len(chosen) {
		os.Exit(1)
	}
}

// hunt plants the bug, and returns the first violation that its checker finds.
func (b bug) hunt(ctx context.Context) (string, error) {
	scratch, err := os.MkdirTemp("", "planted-")
	if err != nil {
		return "", err
	}
	defer func() { _ = os.RemoveAll(scratch) }()
	overlay, err := b.plant(scratch)
	if err != nil {
		return "", fmt.Errorf("cannot plant it: %w", err)
	}
	output, err := soak(ctx, "-overlay", overlay, "-seeds", maxSeeds, "-until", b.checker)
	found := regexp.MustCompile(`seed (\d+): ` + b.checker + `: .*`).FindStringSubmatch(output)
	if found == nil {
		return "", fmt.Errorf("the checker %s found nothing in %s seeds (failed: %t):\n%.2000s", b.checker, maxSeeds, err != nil, output)
	}
	if output, err := soak(ctx, "-first", found[1], "-seeds", "1"); err != nil {
		return "", fmt.Errorf("seed %s fails without it too:\n%.2000s", found[1], output)
	}
	return found[0], nil
}

func soak(ctx context.Context, flags ...string) (string, error) {
	args := append([]string{"test", "./test/soak", "-vet", "off", "-timeout", "0", "-run", "^TestSeeds$"}, flags...)
	output, err := exec.CommandContext(ctx, "go", args...).CombinedOutput()
	return string(output), err
}

// plant writes the edited files to a folder, and returns the overlay that puts them in the originals' place.
func (b bug) plant(folder string) (string, error) {
	copies := map[string]string{}
	for _, e := range b.edits {
		original := filepath.Join("internal", e.file)
		source, edited := copies[original]
		if !edited {
			source, copies[original] = original, filepath.Join(folder, strings.ReplaceAll(e.file, "/", "_"))
		}
		text, err := os.ReadFile(source)
		if err != nil {
			return "", err
		}
		if n := strings.Count(string(text), e.old); n != 1 {
			return "", fmt.Errorf("%s has %q %d times, not once", original, e.old, n)
		}
		if err := os.WriteFile(copies[original], []byte(strings.Replace(string(text), e.old, e.new, 1)), 0o600); err != nil {
			return "", err
		}
	}
	overlay, err := json.Marshal(struct{ Replace map[string]string }{copies})
	if err != nil {
		return "", err
	}
	name := filepath.Join(folder, "overlay.json")
	return name, os.WriteFile(name, overlay, 0o600)
}
