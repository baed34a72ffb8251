"""Runs ansible-playbook in one folder after another, and pays for its start only once.

The arguments are ansible-playbook's. It runs in the current folder first, to load all that a run needs. Then each line
of input names a folder, where a fork runs it with its output in `console`; the answer is a line with the exit code.
"""

import gc
import importlib
import os
import sys
import time


def run_playbook() -> int:
    with open("console", "wb") as console:
        os.dup2(console.fileno(), 1)
        os.dup2(console.fileno(), 2)
    try:
        importlib.import_module("ansible.cli.playbook").main(["ansible-playbook", *sys.argv[1:]])
    except SystemExit as end:
        return int(end.code or 0)
    finally:
        sys.stdout.flush()
        sys.stderr.flush()
    return 0


def main() -> None:
    folders, answers = os.fdopen(os.dup(0)), os.fdopen(os.dup(1), "w")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    print(run_playbook(), file=answers, flush=True)
    # Ansible sets its options, and since 2.19 its vault secrets, only once in a process.
    sys.modules["ansible.utils.context_objects"].GlobalCLIArgs._Singleton__instance = None
    if secrets := getattr(sys.modules["ansible.parsing.vault"], "VaultSecretsContext", None):
        secrets._current = None
    # The garbage collector would have every worker copy every page.
    gc.freeze()
    gc.disable()
    # Ansible looks for a free worker ten thousand times a second.
    sleep = time.sleep
    time.sleep = lambda seconds: sleep(max(float(seconds), 0.003))
    for folder in folders:
        if (child := os.fork()) == 0:
            os.chdir(folder.rstrip("\n"))
            os._exit(run_playbook())
        print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), file=answers, flush=True)


if __name__ == "__main__":
    main()
