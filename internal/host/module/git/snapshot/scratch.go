package snapshot

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"muster/internal/host/module"
)

// Git runs git on this machine.
type Git struct {
	Host    *module.Host
	Program string
	Env     []string
}

// Refusal is a git command that failed, in git's words.
type Refusal struct{ Verb, Said string }

func (r *Refusal) Error() string { return fmt.Sprintf("git %s failed: %s", r.Verb, r.Said) }

// settings keep the user's hooks and upkeep out of a scratch repository, and bound what git maps and caches.
const settings = "core.hooksPath=/dev/null gc.auto=0 maintenance.auto=false fetch.recurseSubmodules=no fetch.unpackLimit=1 " +
	"core.packedGitLimit=32m core.packedGitWindowSize=8m core.deltaBaseCacheLimit=32m core.bigFileThreshold=8m " +
	"pack.windowMemory=32m pack.deltaCacheSize=16m pack.threads=2 pack.packSizeLimit=0"

// Command returns what runs git with these words.
func (g Git) Command(words ...string) module.Command {
	argv := []string{g.Program}
	for setting := range strings.FieldsSeq(settings) {
		argv = append(argv, "-c", setting)
	}
	// Outside a repository, git would look for one around the working folder and heed its settings.
	env := []string{"LC_ALL=C", "GIT_TERMINAL_PROMPT=0", "GIT_NO_REPLACE_OBJECTS=1", "GIT_DIR=/dev/null"}
	return module.Command{Argv: append(argv, words...), Env: append(env, g.Env...)}
}

func (g Git) finish(ctx context.Context, verb string, command module.Command) (string, error) {
	var said strings.Builder
	command.Stderr = &said
	out, err := g.Host.Run(ctx, command)
	if err == nil && out.RC != 0 {
		err = &Refusal{verb, strings.Join(strings.Fields(said.String()), " ")}
	}
	return out.Stdout, err
}

// run gives git some lines to read, and returns what it prints.
func (g Git) run(ctx context.Context, lines []string, words ...string) (string, error) {
	command := g.Command(words...)
	command.Stdin = linesOf(lines)
	return g.finish(ctx, words[0], command)
}

func linesOf(lines []string) io.Reader {
	if len(lines) == 0 {
		return nil
	}
	return strings.NewReader(strings.Join(lines, "\n") + "\n")
}

// Scratch is a bare repository in a temporary folder.
type Scratch struct {
	Git
	Dir string
}

// NewScratch makes a repository for objects with hashes as long as id. The caller closes it.
func NewScratch(ctx context.Context, git Git, id string) (*Scratch, error) {
	// /tmp is often memory.
	dir, err := os.MkdirTemp(cmp.Or(git.Host.Getenv("TMPDIR"), "/var/tmp"), "muster-git-")
	if err != nil {
		if dir, err = os.MkdirTemp("/tmp", "muster-git-"); err != nil {
			return nil, err
		}
	}
	git.Env = append(slices.Clone(git.Env), "GIT_DIR="+dir, "GIT_OBJECT_DIRECTORY="+dir+"/objects", "GIT_DEFAULT_HASH="+Format(id))
	s := &Scratch{git, dir}
	if _, err := s.run(ctx, nil, "init", "--quiet", "--bare", "--template="); err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

// Format returns git's name for the hash that made id.
func Format(id string) string {
	if len(id) == 64 {
		return "sha256"
	}
	return "sha1"
}

// Close removes the repository.
func (s *Scratch) Close() { os.RemoveAll(s.Dir) }

// Write replaces a file of the repository, or removes it when there are no lines.
func (s *Scratch) Write(name string, lines []string) error {
	if len(lines) == 0 {
		return os.RemoveAll(s.Dir + "/" + name)
	}
	return os.WriteFile(s.Dir+"/"+name, []byte(strings.Join(lines, "\n")+"\n"), 0o600)
}

// AddPack takes a pack in. Git names each object by the hash that it computes, so none can pass for another.
func (s *Scratch) AddPack(ctx context.Context, open func() (io.ReadCloser, error)) error {
	pack, err := open()
	if err != nil {
		return err
	}
	defer pack.Close()
	command, watched := s.Command("index-pack", "--stdin"), &watchedStream{reader: pack}
	command.Stdin = watched
	_, err = s.finish(ctx, "index-pack", command)
	return cmp.Or(watched.err, err)
}

// Reaches reports whether the repository has the objects, and all that they refer to.
func (s *Scratch) Reaches(ctx context.Context, ids []string) bool {
	_, err := s.run(ctx, ids, "rev-list", "--quiet", "--objects", "--stdin")
	return err == nil
}

// Among returns those of the objects that the repository has.
func (s *Scratch) Among(ctx context.Context, ids []string) (map[string]bool, error) {
	text, err := s.run(ctx, ids, "cat-file", "--batch-check")
	present := map[string]bool{}
	for line := range strings.Lines(text) {
		id, rest, _ := strings.Cut(line, " ")
		present[id] = rest != "missing\n"
	}
	return present, err
}

// object returns the hash that a revision comes to, or "".
func (s *Scratch) object(ctx context.Context, revision string) string {
	id, _ := s.run(ctx, nil, "rev-parse", "--quiet", "--verify", revision) // it prints nothing when it fails
	return strings.TrimSpace(id)
}

// watchedStream keeps the error of a command's input or output, which running it does not report.
type watchedStream struct {
	reader io.Reader
	writer io.Writer
	err    error
}

func (w *watchedStream) Read(p []byte) (int, error) {
	n, err := w.reader.Read(p)
	if err != io.EOF {
		w.err = err
	}
	return n, err
}

func (w *watchedStream) Write(p []byte) (n int, _ error) {
	if w.err == nil {
		n, w.err = w.writer.Write(p)
	}
	return n, w.err
}
