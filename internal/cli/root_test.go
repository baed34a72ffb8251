package cli

import (
	"context"
	"io"
)

// run is Main with streams and a context of the test's own.
func run(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	return (&app{args: args, stdin: stdin, stdout: stdout, stderr: stderr}).run(ctx)
}
