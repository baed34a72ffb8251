"""Prints a port, and serves it in the background until /stop is asked for."""

import http.server
import os

NOTES = [("X-Note", "first"), ("x-note", "caf\xc3\xa9")]
COOKIES = {
    "/odd": ['crumb="oat raisin"; Path=/', 'json={"a":1,"b":"\\n"}', "bare", "empty=", " spaced name = a b ; Path=/", "=nameless", "e=caf\xc3\xa9",
             "foreign=1; Domain=example.org", "old=1; Expires=Thu, 01-Jan-1970 00:00:01 GMT", "bad=1; Max-Age=soon", "safe=1; Secure"],
    "/paths": ["a=1; Path=/x", "b=2; Path=/", "a=3; Path=/", "c=4; Path=/x", "b=5; Path=/"],
    "/login": ['token="a b"', "gone=1", "deep=1; Path=/in", "aside=1; Path=/i", "safe=1; Secure", "bare"],
    "/in/side": ["gone=; Path=/; Max-Age=0", "late=2"],
    "/missing": ["early=1", "late=2"],
}


class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        self.send_response({"/login": 302, "/missing": 404}.get(self.path, 200))
        for name, text in [("Location", "/in/side"), *NOTES, *(("Set-Cookie", cookie) for cookie in COOKIES.get(self.path, []))]:
            self.send_header(name, text)
        self.end_headers()
        self.wfile.write(self.headers.get("Cookie", "").encode())
        if self.path == "/stop":
            os._exit(0)


class Server(http.server.HTTPServer):
    timeout = 120

    def handle_timeout(self) -> None:
        os._exit(1)


server = Server(("127.0.0.1", 0), Handler)
print(server.server_port, flush=True)
if os.fork() == 0:
    for descriptor in range(3):
        os.dup2(os.open(os.devnull, os.O_RDWR), descriptor)
    while True:
        server.handle_request()
