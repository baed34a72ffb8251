package archive

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"muster/internal/host/module"
)

// unreadable is an error in reading an archive, which the host's programs may not share.
type unreadable struct{ error }

func (u unreadable) Unwrap() error { return u.error }

// surveyAnyhow is survey, with the host's programs for what Go cannot read, such as xz's filters for machine code.
func (u *unpacker) surveyAnyhow(ctx context.Context) error {
	var err error = unreadable{errors.New("muster cannot decompress it")}
	if u.decompress != nil || u.isZip() {
		err = u.survey(ctx)
	}
	isUnreadable := func() bool {
		_, ok := errors.AsType[unreadable](err)
		return ok && ctx.Err() == nil
	}
	if isUnreadable() && u.program != "" {
		if path, absent := u.o.LookPath(u.program); absent == nil {
			u.decompress = func(r io.Reader) (io.ReadCloser, error) { return u.pipe(ctx, r, path, "-dc"), nil }
			err = u.survey(ctx)
		} else if !errors.Is(err, io.ErrUnexpectedEOF) {
			err = unreadable{missingProgram{u.program, err}}
		}
	}
	// tar overlooks some cuts, and would unpack a part.
	if isUnreadable() && !errors.Is(err, io.ErrUnexpectedEOF) && u.hostReads(ctx) {
		return module.UsePython("an archive that only tar or unzip can read")
	}
	return err
}

// missingProgram says that the archive may well be whole.
type missingProgram struct {
	name string
	err  error
}

func (m missingProgram) Error() string {
	return fmt.Sprintf("Install %s on the host, which may be able to read it: %v", m.name, m.err)
}

// hostReads reports whether unzip or tar finds members in the archive, and no fault.
func (u *unpacker) hostReads(ctx context.Context) bool {
	// The archive may have no name, and neither program reads every kind from a pipe.
	commands := [][]string{{"unzip", "-t", "/dev/stdin"}, {"tar", "-tf", "/dev/stdin"}, {"tar", "-Jtf", "/dev/stdin"}}
	return slices.ContainsFunc(commands, func(argv []string) bool {
		if _, err := u.file.Seek(0, io.SeekStart); err != nil {
			return false
		}
		out, err := u.o.Run(ctx, module.Command{Argv: argv, Stdin: u.file})
		return err == nil && out.RC == 0 && out.Stdout != ""
	})
}

// pipe returns what a program makes of input. Reading fails with the program's own words, and closing stops it.
func (u *unpacker) pipe(ctx context.Context, input io.Reader, argv ...string) io.ReadCloser {
	ctx, stop := context.WithCancel(ctx)
	reader, writer := io.Pipe()
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		var said strings.Builder
		out, err := u.o.Run(ctx, module.Command{Argv: argv, Stdin: input, Stdout: writer, Stderr: &said, StreamOnly: true})
		if err == nil && out.RC != 0 {
			err = fmt.Errorf("%s ended with status %d: %s", u.program, out.RC, strings.TrimSpace(said.String()))
		}
		writer.CloseWithError(err)
	}()
	return piped{reader, func() { stop(); reader.Close(); <-ended }}
}

type piped struct {
	io.Reader
	end func()
}

func (p piped) Close() error {
	p.end()
	return nil
}
