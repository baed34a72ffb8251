"""A name server on 127.0.0.53 that knows one name, www.dns.test, as the lab's controller."""

import os
import socket

KNOWN = b"\x03www\x03dns\x04test\x00"


def answer(query: bytes) -> bytes:
    end = query.index(0, 12) + 1
    known, wants_ipv4 = query[12:end].lower() == KNOWN, query[end : end + 2] == b"\x00\x01"
    record = b"\xc0\x0c\x00\x01\x00\x01\x00\x00\x00\x00\x00\x04" + socket.inet_aton("10.213.0.1")
    header = query[:2] + bytes([0x85, 0x80 if known else 0x83, 0, 1, 0, known and wants_ipv4, 0, 0, 0, 0])
    return header + query[12 : end + 4] + (record if known and wants_ipv4 else b"")


server = socket.socket(type=socket.SOCK_DGRAM)
server.bind(("127.0.0.53", 53))
if os.fork() == 0:
    os.setsid()
    os.closerange(0, 3)
    while True:
        question, peer = server.recvfrom(512)
        server.sendto(answer(question), peer)
