from ansible.plugins.callback import CallbackBase


class CallbackModule(CallbackBase):
    CALLBACK_VERSION = 2.0
    CALLBACK_TYPE = "stdout"
    CALLBACK_NAME = "printer"

    def v2_runner_on_ok(self, result):
        self._display.display("printer: %s is ok on %s" % (result._task.get_name(), result._host.name))
