package async

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"muster/internal/base/value"
	"muster/internal/host/module"
)

type statusArgs struct {
	JID  string `arg:"jid,required"`
	Mode string `arg:"mode" default:"status" oneof:"cleanup,status"`
	// Dir is the task's async_dir, which the controller adds.
	Dir module.Path `arg:"_async_dir" default:"~/.ansible_async"`
}

// Status is the async_status module.
func Status() *module.Module {
	return module.Define("ansible.builtin.async_status", planStatus).OnlyWritesFiles().Stoppable()
}

func planStatus(_ context.Context, h *module.Host, a statusArgs) (module.Plan, error) {
	path := filepath.Join(string(a.Dir), a.JID)
	result := withProgress(value.NewDict(), false, h.Compat.NumericJobFlags).
		Set("stdout", value.String("")).Set("stderr", value.String("")).
		Set("stdout_lines", value.NewList()).Set("stderr_lines", value.NewList()).
		Set("ansible_job_id", value.String(a.JID))
	if a.Mode == "cleanup" {
		result.Set("erased", value.String(path))
	} else {
		result.Set("results_file", value.String(path))
	}
	var content string
	_, err := os.Stat(path)
	if err == nil && a.Mode != "cleanup" {
		content, err = readText(path)
	}
	if errors.Is(err, fs.ErrNotExist) {
		return module.Plan{}, module.Failf("could not find job").With(withProgress(result, true, h.Compat.NumericJobFlags))
	} else if err != nil {
		return module.Plan{}, err
	}
	plan := module.Report(result)
	if a.Mode == "cleanup" {
		result.Set("started", flag(false, h.Compat.NumericJobFlags))
		plan.Apply = func(context.Context, *module.Result) error { return os.Remove(path) }
	} else {
		addRecorded(result, content, h.Compat.NumericJobFlags)
	}
	return plan, nil
}

// readText spares a file, which may hold all of a command's output, the copy from bytes to text.
func readText(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	var text strings.Builder
	if info, err := file.Stat(); err == nil {
		text.Grow(int(min(info.Size(), 2*module.MaxOutput)))
	}
	_, err = io.Copy(&text, file)
	return text.String(), err
}

// addRecorded takes a file that cannot be parsed for one that is still being written.
func addRecorded(result *value.Dict, content string, numeric bool) {
	parsed, _ := value.ParseJSON(content)
	recorded, ok := parsed.(*value.Dict)
	if !ok {
		return
	}
	for _, stream := range []string{"stdout", "stderr"} {
		if recorded.Has(stream) {
			// The controller makes the lines from the text.
			result.Delete(stream + "_lines")
		}
	}
	withProgress(result.Update(recorded), !recorded.Has("started") || recorded.Flag("finished"), numeric)
}
