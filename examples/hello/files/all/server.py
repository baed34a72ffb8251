"""Answers every request with one line. Its argument is the path of its settings."""

import json
import sys
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

settings = json.loads(Path(sys.argv[1]).read_text())
version, build = (Path(__file__).with_name(name).read_text().strip() for name in ("VERSION", "BUILD"))


class Greeter(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        self.send_response(200)
        self.send_header("Content-Type", "text/plain; charset=utf-8")
        self.send_header("Setup", settings["setup"])
        self.end_headers()
        self.wfile.write(f"{settings['greeting']} from hello {version} on {build}\n".encode())


ThreadingHTTPServer(("", settings["port"]), Greeter).serve_forever()
