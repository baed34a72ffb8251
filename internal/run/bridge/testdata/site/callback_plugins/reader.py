from ansible import context
from ansible.plugins.callback import CallbackBase


def read_all(step):
    """This stores some defaults, which muster must not take for a change."""
    return [getattr(step, name) for name in step.fattributes]


class CallbackModule(CallbackBase):
    CALLBACK_VERSION = 2.0
    CALLBACK_TYPE = "aggregate"
    CALLBACK_NAME = "reader"
    CALLBACK_NEEDS_ENABLED = True

    def v2_playbook_on_play_start(self, play):
        read_all(play)
        for block in play.compile():
            block.filter_tagged_tasks({})
        manager = play.get_variable_manager()
        variables = manager.get_vars(play=play)
        manager._inventory.get_host("near").vars["stamp"] = "read"
        print(
            f"reader: play {play.name} says {variables['greeting']}, {manager.extra_vars['shout']}, "
            f"{variables['hostvars']['near']['colour']}, {list(variables['groups']['boats'])}, "
            f"{sum(map(len, play.get_tasks()))} tasks, skips {list(context.CLIARGS['skip_tags'])}"
        )

    def v2_playbook_on_task_start(self, task, is_conditional):
        read_all(task)
        print(f"reader: '{task.get_name()}' when {list(task.when)} registers {task.register} as {task.resolved_action}")
