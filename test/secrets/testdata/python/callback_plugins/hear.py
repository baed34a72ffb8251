from ansible.plugins.callback import CallbackBase


class CallbackModule(CallbackBase):
    CALLBACK_VERSION = 2.0

    def v2_on_any(self, *args, **kwargs):
        with open("heard", "a") as file:
            for arg in args:
                print(getattr(arg, "result", None), getattr(getattr(arg, "task", arg), "args", None), file=file)
