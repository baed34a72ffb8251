"""An ssh ProxyCommand that holds data back in each direction: delay.py MILLISECONDS HOST PORT."""

import os
import queue
import socket
import sys
import threading
import time


def relay(source: int, target: int, delay: float) -> None:
    held: queue.Queue[tuple[float, bytes]] = queue.Queue()

    def receive() -> None:
        while data := os.read(source, 1 << 16):
            held.put((time.monotonic() + delay, data))
        held.put((time.monotonic() + delay, b""))

    threading.Thread(target=receive, daemon=True).start()
    with open(target, "wb", closefd=False) as out:
        while True:
            due, data = held.get()
            time.sleep(max(0, due - time.monotonic()))
            if not data:
                os._exit(0)
            out.write(data)
            out.flush()


def main() -> None:
    delay = float(sys.argv[1]) / 1000
    link = socket.create_connection((sys.argv[2], int(sys.argv[3])))
    link.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    threading.Thread(target=relay, args=(0, link.fileno(), delay), daemon=True).start()
    relay(link.fileno(), 1, delay)


main()
