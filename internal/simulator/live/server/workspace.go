package server

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
)

// A Workspace is the temporary folder that holds servers. It is safe for concurrent use, and a server is not.
type Workspace struct {
	dir string
	// cleaner removes the folder if this process dies. It waits for the end of its input, which is lifeline.
	cleaner  *exec.Cmd
	lifeline io.Closer
	// templates holds, for each kind of empty data folder, a function that makes it once.
	templates sync.Map
}

// NewWorkspace makes a workspace. Remove its servers before closing it.
func NewWorkspace() (*Workspace, error) {
	dir, err := newDir("", "stepup-")
	if err != nil {
		return nil, fmt.Errorf("cannot make a folder for the database servers: %w", err)
	}
	w := &Workspace{dir: dir}
	w.cleaner = exec.CommandContext(context.Background(), "sh", "-c", `read -r _; sleep 1; rm -rf "$0"`, dir)
	detach(w.cleaner)
	if w.lifeline, err = w.cleaner.StdinPipe(); err == nil {
		err = w.cleaner.Start()
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("real database servers need Linux or macOS: %w", err), os.Remove(dir))
	}
	return w, nil
}

// Close deletes the workspace.
func (w *Workspace) Close() {
	_ = os.RemoveAll(w.dir) // it is under the system's temporary folder
	_ = w.cleaner.Process.Kill()
	_ = w.cleaner.Wait()
}

func newDir(parent, prefix string) (string, error) {
	dir, err := os.MkdirTemp(parent, prefix)
	if err != nil {
		return "", err
	}
	return dir, handOver(dir)
}

// A folder is one server's part of a workspace.
type folder struct {
	Installation
	workspace *Workspace
	Home      string
	// Port is the server's on 127.0.0.1.
	Port int
}

func (w *Workspace) newFolder(i Installation) (folder, error) {
	home, errHome := newDir(w.dir, "")
	port, errPort := FreePort()
	return folder{i, w, home, port}, errors.Join(errHome, errPort)
}

// fresh returns a folder with a copy of the empty data that a program makes. That takes seconds, so
// it is done once for each installation and list of arguments. The program is given the data's path last.
func (w *Workspace) fresh(ctx context.Context, i Installation, program string, args ...string) (folder, error) {
	once, _ := w.templates.LoadOrStore(fmt.Sprint(i.Dir, args), sync.OnceValues(func() (folder, error) {
		f, err := w.newFolder(i)
		if err != nil {
			return f, err
		}
		return f, f.run(ctx, "", f.Program(program), append(args, f.data())...)
	}))
	template, err := once.(func() (folder, error))()
	if err != nil {
		return folder{}, err
	}
	return template.clone(ctx, i)
}

// clone returns a new folder for an installation, with a copy of this one's data.
func (f folder) clone(ctx context.Context, i Installation) (folder, error) {
	c, err := f.workspace.newFolder(i)
	if err != nil {
		return c, err
	}
	return c, c.run(ctx, "", "cp", "-Rp", f.data(), c.data())
}

func (f folder) data() string { return filepath.Join(f.Home, "data") }

// WriteFile puts a file in the data folder, which only the server's user may read.
func (f folder) WriteFile(name string, content []byte) error {
	path := filepath.Join(f.data(), name)
	if err := os.WriteFile(path, content, 0o600); err != nil {
		return err
	}
	return handOver(path)
}

// RemoveFile deletes a file of the data folder, if it is there.
func (f folder) RemoveFile(name string) error { return os.RemoveAll(filepath.Join(f.data(), name)) }

func (f folder) command(ctx context.Context, program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir, cmd.Env = f.Home, []string{"PATH=/usr/bin:/bin", "LC_ALL=C", "PGCLIENTENCODING=UTF8", "HOME=" + f.Home, "TMPDIR=" + f.Home}
	confine(cmd)
	return cmd
}

// A ProgramError is the failure of one of an engine's programs.
type ProgramError struct{ Program, Output string }

func (e ProgramError) Error() string { return e.Program + " failed:\n" + e.Output }

func (f folder) run(ctx context.Context, input, program string, args ...string) error {
	cmd := f.command(ctx, program, args...)
	cmd.Stdin = strings.NewReader(input)
	var output strings.Builder
	cmd.Stderr = &output
	err := cmd.Run()
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return ctx.Err()
	case errors.Is(err, fs.ErrPermission) && os.Geteuid() == 0:
		return fmt.Errorf("%w. The servers run as the user nobody in root's place, so let everyone into the folders above %s and %s", err, f.Dir, f.workspace.dir)
	case output.Len() > 0:
		return ProgramError{filepath.Base(program), strings.TrimSpace(output.String())}
	default:
		return fmt.Errorf("%s: %w", filepath.Base(program), err)
	}
}

// An Outcome is how a real upgrade went.
type Outcome struct {
	// Err is nil if it succeeded.
	Err error
	// Logs holds what it wrote, by file name.
	Logs map[string]string
}

func readLogs(home string, patterns ...string) map[string]string {
	logs, files := map[string]string{}, os.DirFS(home)
	for _, pattern := range patterns {
		paths, _ := fs.Glob(files, pattern) // the patterns are well formed
		for _, path := range paths {
			if text, err := fs.ReadFile(files, path); err == nil {
				logs[filepath.Base(path)] = string(text)
			}
		}
	}
	return logs
}
