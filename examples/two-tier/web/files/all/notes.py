"""Usage: notes.py serve|migrate SETTINGS"""

import json
import sys
from contextlib import closing
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

import psycopg2

HERE = Path(__file__).parent


def settings() -> Any:
    """Reads them anew each time, so that another password or title needs no restart."""
    return json.loads(Path(sys.argv[2]).read_text())


def connect(database: dict[str, Any]) -> Any:
    return closing(psycopg2.connect(**database, sslmode="require", connect_timeout=5))


def migrate() -> None:
    """Applies the migrations that the database has not seen, all or none, and prints their names."""
    with connect(settings()["database"]) as connection, connection, connection.cursor() as cursor:
        cursor.execute("CREATE TABLE IF NOT EXISTS migrations (name text PRIMARY KEY)")
        for path in sorted(HERE.glob("migrations/*.sql")):
            cursor.execute("INSERT INTO migrations VALUES (%s) ON CONFLICT DO NOTHING", [path.name])
            if cursor.rowcount:
                cursor.execute(path.read_text())
                print(path.name)


class Page(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        now = settings()
        if not now["database"]:
            self.answer(503, ["No database is related."])
            return
        try:
            with connect(now["database"]) as connection, connection.cursor() as cursor:
                cursor.execute("SELECT body FROM notes ORDER BY id")
                self.answer(200, [now["title"], *(f"- {body}" for (body,) in cursor)])
        except psycopg2.Error as error:
            self.log_error("%s", error)
            self.answer(500, ["The database cannot be read."])

    def answer(self, status: int, lines: list[str]) -> None:
        self.send_response(status)
        self.send_header("Content-Type", "text/plain; charset=utf-8")
        self.send_header("Build", HERE.name)
        self.end_headers()
        self.wfile.write("".join(f"{line}\n" for line in lines).encode())


def serve() -> None:
    ThreadingHTTPServer(("", settings()["port"]), Page).serve_forever()


{"serve": serve, "migrate": migrate}[sys.argv[1]]()
