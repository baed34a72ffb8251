"""Stands in for every site that a project fetches from."""

from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Anything(BaseHTTPRequestHandler):
    def do_HEAD(self) -> None:
        self.send_response(200)
        self.send_header("Content-Length", str(len(self.path)))
        self.end_headers()

    def do_GET(self) -> None:
        self.do_HEAD()
        self.wfile.write(self.path.encode("latin-1"))


ThreadingHTTPServer(("", 8000), Anything).serve_forever()
