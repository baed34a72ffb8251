"""A warm process that forks a child for each job. See zygote.go for the other end."""

from __future__ import annotations

import _socket  # `socket` would add several milliseconds to the start
import array
import gc
import json
import os
import select
import signal
import sys
import traceback
from typing import Any, Callable, NoReturn

Job = Callable[[], object]
Prepare = Callable[[Any], Job]

# The job's channel, then its stdin, stdout and stderr.
DESCRIPTORS = 4


class Zygote:
    def __init__(self, prepare: Prepare) -> None:
        self._prepare = prepare
        self._control = _socket.socket(_socket.AF_UNIX, _socket.SOCK_STREAM, fileno=os.dup(0))
        self._wakeups, self._waker = os.pipe()
        self._channels: dict[int, int] = {}

    def serve(self, greeting: object, *, spare_jobs: bool = False) -> None:
        """Serve until muster hangs up, then end the jobs that are still running, unless they are to be spared."""
        os.set_blocking(self._waker, False)
        signal.set_wakeup_fd(self._waker)
        signal.signal(signal.SIGCHLD, lambda *_: None)
        self._control.sendall(json.dumps(greeting).encode() + b"\n")
        while True:
            ready = select.select([self._control.fileno(), self._wakeups], [], [])[0]
            if self._wakeups in ready:
                os.read(self._wakeups, 4096)
                self._reap()
            if self._control.fileno() in ready and not self._accept():
                break
        if not spare_jobs:
            for pid in self._channels:
                os.killpg(pid, signal.SIGKILL)

    def _accept(self) -> bool:
        fds = array.array("i")
        data, ancillary, _, _ = self._control.recvmsg(1, _socket.CMSG_SPACE(DESCRIPTORS * fds.itemsize))
        if not data:
            return False
        fds.frombytes(ancillary[0][2])
        channel, *streams = fds
        with open(channel, "rb", closefd=False) as reader:
            job = self._prepare(json.loads(reader.readline()))
        # Frozen objects are never scanned, so the child does not copy the pages that hold them.
        gc.freeze()
        pid = os.fork()
        if pid == 0:
            self._become(job, channel, streams)
        _own_group(pid)
        for fd in streams:
            os.close(fd)
        self._channels[pid] = channel
        _report(channel, pid)
        return True

    def _become(self, job: Job, channel: int, streams: list[int]) -> NoReturn:
        status = 1
        try:
            _own_group(0)
            signal.set_wakeup_fd(-1)
            signal.signal(signal.SIGCHLD, signal.SIG_DFL)
            self._control.close()
            for target, fd in enumerate(streams):
                os.dup2(fd, target)
            for fd in (channel, self._wakeups, self._waker, *streams, *self._channels.values()):
                os.close(fd)
            inherited = set(sys.modules)
            status = exit_status_of(job)
            _shut_down(inherited)
        finally:
            os._exit(status)

    def _reap(self) -> None:
        while self._channels:
            pid, status = os.waitpid(-1, os.WNOHANG)
            if pid == 0:
                return
            if pid in self._channels:
                channel = self._channels.pop(pid)
                _report(channel, -os.WTERMSIG(status) if os.WIFSIGNALED(status) else os.WEXITSTATUS(status))
                os.close(channel)


def _own_group(pid: int) -> None:
    """Both sides of the fork call this, so that the group exists whichever runs first."""
    try:
        os.setpgid(pid, pid)
    except OSError:
        pass


def _report(channel: int, number: int) -> None:
    try:
        os.write(channel, b"%d\n" % number)
    except OSError:
        pass  # the caller has stopped waiting


def exit_status_of(job: Job) -> int:
    """Run the job, and return the exit status that a Python running only it would have."""
    try:
        job()
    except SystemExit as stop:
        if stop.code is None or isinstance(stop.code, int):
            return (stop.code or 0) & 0xFF
        print(stop.code, file=sys.stderr)
        return 1
    except BaseException:
        traceback.print_exc()
        return 1
    return 0


def _shut_down(inherited: set[str]) -> None:
    """Do for the job's own objects what Python does at exit. Doing it for all would take longer than most jobs."""
    if "threading" in sys.modules:
        threading = sys.modules["threading"]
        for thread in threading.enumerate():
            if not thread.daemon and thread is not threading.current_thread():
                thread.join()
    if "atexit" in sys.modules:
        sys.modules["atexit"]._run_exitfuncs()
    for name in set(sys.modules) - inherited:
        del sys.modules[name]
    gc.collect()
    for stream in (sys.stdout, sys.stderr):
        if not stream.closed:
            stream.flush()
