package files

import (
	"context"
	"encoding/base64"
	"errors"
	"io"
	"os"
	"strings"
	"syscall"

	"muster/internal/host/module"
	"muster/internal/host/module/fileops"
	"muster/internal/host/module/fileuse"
)

// FetchOutput names the stream on which slurp sends a file to the fetch action, instead of in its result.
// FetchKnown names an input with the SHA-1 of the controller's copy; a file that matches it is not sent.
const (
	FetchOutput = "content"
	FetchKnown  = "known"
)

type slurpArgs struct {
	Src   module.Path `arg:"src,required" alias:"path"`
	Armor bool        `arg:"armor" default:"true"`
}

type slurpResult struct {
	Content  string `key:"content"`
	Source   string `key:"source"`
	Encoding string `key:"encoding"`
	Checksum string `key:"checksum,omitempty"`
}

func (a slurpArgs) Files() fileuse.Use {
	return fileuse.Use{Kind: fileuse.Read, Reads: []string{string(a.Src)}}
}

// Slurp is ansible.builtin.slurp.
func Slurp() *module.Module {
	return fileops.Define("ansible.builtin.slurp", planSlurp).LooksAhead().OnlyReads().Stoppable()
}

func planSlurp(ctx context.Context, o *fileops.Ops, a slurpArgs) (module.Plan, error) {
	result := slurpResult{Source: string(a.Src), Encoding: "base64"}
	var err error
	switch {
	case o.Output(FetchOutput) != nil:
		result.Checksum, err = stream(ctx, o, o.Locate(a.Src))
	case a.Armor:
		result.Content, err = encode(ctx, o, o.Locate(a.Src))
	default:
		var text strings.Builder
		err = o.ReadInto(ctx, &text, o.Locate(a.Src))
		result.Content, result.Encoding = text.String(), "utf-8"
	}
	if err != nil {
		return module.Plan{}, slurpFailure(o, result.Source, err)
	}
	return module.Report(result), nil
}

func encode(ctx context.Context, o *fileops.Ops, path string) (string, error) {
	var text strings.Builder
	encoder := base64.NewEncoder(base64.StdEncoding, &text)
	err := errors.Join(o.ReadInto(ctx, encoder, path), encoder.Close())
	return text.String(), err
}

// stream sends the file unless the controller has it, and returns its checksum.
func stream(ctx context.Context, o *fileops.Ops, path string) (string, error) {
	if o.HasInput(FetchKnown) {
		known, err := o.ReadInput(ctx, FetchKnown)
		if err != nil {
			return "", err
		}
		if sum, err := o.Digest(ctx, path, "sha1"); err != nil || sum == string(known) {
			return sum, err
		}
	}
	if err := o.NotAhead("sends a file"); err != nil {
		return "", err
	}
	sum := fileops.NewHash("sha1")
	err := o.ReadInto(ctx, io.MultiWriter(sum, o.Output(FetchOutput)), path)
	return fileops.Hex(sum), err
}

func slurpFailure(o *fileops.Ops, source string, err error) error {
	problem := "Unable to slurp file"
	switch {
	case errors.Is(err, os.ErrNotExist):
		problem = "File not found"
	case errors.Is(err, syscall.EACCES):
		problem = "File is not readable"
	case errors.Is(err, syscall.EISDIR):
		problem = "Source is a directory and must be a file"
	}
	if o.Compat.MessageOnlyFailures {
		return module.Failf("%s: %s", strings.ToLower(problem), source)
	}
	return module.Failf("%s: %s", problem, source).Because(fileops.OSError(err))
}
