//go:build integration

package bridge_test

import (
	"os"
	"path/filepath"
	"testing"

	"muster/test/testenv"
)

// What a callback may change is in test/cases/py-callback-changes.
func TestChangesThatStopTheRun(t *testing.T) {
	const (
		atPlay, atTask = "v2_playbook_on_play_start(self, play)", "v2_playbook_on_task_start(self, task, is_conditional)"
		cannot, late   = ", and muster cannot follow that", ", and muster follows changes only when"
	)
	for _, test := range []struct{ method, code, says string }{
		{atPlay, "play.become = True", "changed the keyword 'become' of the play 'near'" + cannot},
		{atPlay, "play.tasks[0].block[0].args['x'] = 1", "changed the keyword 'args' of the task 'first'" + cannot},
		{atPlay, "play.get_variable_manager()._inventory.subset('none')", "the selection 'limit' of the inventory" + cannot},
		{"v2_playbook_on_start(self, book)", "book.get_plays()[0].tasks.clear()", "removed the keyword 'tasks' of the play 'near'" + cannot},
		{atTask, "task.check_mode = True", "changed the keyword 'check_mode' of the task 'first'" + late},
		{atTask, "task.get_variable_manager().set_host_variable('near', 'x', 1)", "variable 'x' of the host 'near'" + late},
		{"v2_runner_on_start(self, host, task)", "task.args['cmd'] = 'true'", "changed the keyword 'args' of the task 'first'" + late},
		{"v2_runner_on_ok(self, result)", "result._host.vars['x'] = 1", "changed the variable 'x' of the host 'near'" + late},
	} {
		t.Run(test.code, func(t *testing.T) {
			s := bareSite(t, testenv.NextAnsible(t))
			s.write("one.yml", "- {hosts: near, tasks: [{name: first, ping: {}}, {copy: {content: x, dest: '"+s.dir+"/changed'}}]}")
			testenv.WriteFile(t, filepath.Join(s.dir, "callback_plugins/meddle.py"), "from ansible.plugins.callback import CallbackBase\n"+
				"class CallbackModule(CallbackBase):\n  CALLBACK_VERSION = 2.0\n  def "+test.method+": "+test.code+"\n")
			s.play("one.yml", false, "The callback plugin 'meddle' ", test.says)
			if _, err := os.Stat(filepath.Join(s.dir, "changed")); err == nil {
				t.Error("the run went on")
			}
		})
	}
}
