package cli

import (
	"context"
	"io"

	"muster/internal/session/console"
)

// run is Main with streams and a context of the test's own.
func run(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	return (&app{args: args, Console: console.New(console.Streams{Stdin: stdin, Stdout: stdout, Stderr: stderr})}).run(ctx)
}
