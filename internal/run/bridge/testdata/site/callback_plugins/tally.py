from ansible.plugins.callback import CallbackBase


class CallbackModule(CallbackBase):
    CALLBACK_VERSION = 2.0
    CALLBACK_TYPE = "notification"
    CALLBACK_NAME = "tally"

    def v2_runner_on_failed(self, result, ignore_errors=False):
        self._display.display("tally: %s failed %s, ignored=%s" % (result._host.name, result._task.action, ignore_errors))

    def v2_playbook_on_stats(self, stats):
        print("tally: %s" % sorted(stats.processed))
