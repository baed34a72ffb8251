package agent_test

import (
	"context"
	"io"
	"os"
	"strings"
	"testing"
	"time"

	"muster/internal/base/value"
	"muster/internal/host/module"
	"muster/internal/host/wire"
)

// startJob returns a function that asks an agent for the job's status.
func (c *controller) startJob(req *module.Request, limit time.Duration) (status func(*controller) *value.Dict) {
	req.Async = &module.Async{Limit: limit, Dir: c.dir + "/jobs"}
	started := c.call(wire.Login, req)
	if !started.Flag("started") {
		c.t.Fatalf("the job did not start: %s", value.Repr(started))
	}
	return func(asker *controller) *value.Dict {
		return asker.call(wire.Login, request("async_status", map[string]any{"jid": started.Text("ansible_job_id"), "_async_dir": req.Async.Dir}))
	}
}

func (c *controller) finished(status func(*controller) *value.Dict) *value.Dict {
	for {
		if result := status(c); result.Flag("finished") {
			return result
		}
		time.Sleep(10 * time.Millisecond)
	}
}

func TestAJobOutlastsItsAgent(t *testing.T) {
	first := connect(t)
	reached := first.gate("gate")
	status := first.startJob(shell("cat gate; echo done"), time.Hour)
	open := reached()
	first.leave()
	second := connect(t)
	if result := status(second); result.Flag("finished") {
		t.Errorf("the job ended early: %s", value.Repr(result))
	}
	open()
	if result := second.finished(status); result.Text("stdout") != "done" {
		t.Errorf("the job gives %s", value.Repr(result))
	}
}

func TestAJobIsStoppedAtItsLimit(t *testing.T) {
	c := connect(t)
	result := c.finished(c.startJob(shell("sleep 3600"), 50*time.Millisecond))
	if !result.Flag("failed") || result.Text("msg") != "Timeout exceeded" {
		t.Errorf("the job gives %s", value.Repr(result))
	}
}

func TestAJobWhoseInputCannotBeReadDoesNotStart(t *testing.T) {
	c := connect(t)
	req := shell("touch ran")
	req.Async = &module.Async{Limit: time.Hour, Dir: c.dir + "/jobs"}
	req.Inputs = map[string]module.Input{"src": {Open: func(context.Context) (io.ReadCloser, error) { return nil, os.ErrPermission }}}
	if result := c.call(wire.Login, req); !strings.Contains(result.Text("msg"), os.ErrPermission.Error()) || c.has("ran") || c.has("jobs") {
		t.Errorf("the call gives %s", value.Repr(result))
	}
}

func TestAJobThatIsDeclinedLeavesNoFile(t *testing.T) {
	c := connect(t)
	req := request("lineinfile", map[string]any{"path": "ran", "line": "a", "create": true, "encoding": "shift_jis"})
	req.Async = &module.Async{Limit: time.Hour, Dir: c.dir + "/jobs"}
	response, err := c.CallOne(t.Context(), wire.Login, req)
	check(t, err)
	if files, _ := os.ReadDir(c.dir + "/jobs"); response.Declined == "" || len(files) > 0 || c.has("ran") {
		t.Errorf("declined: %q; files: %v", response.Declined, files)
	}
}
