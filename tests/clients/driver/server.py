"""The model's HTTP server, on loopback."""

import json
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from messages import Json, compact
from model import Model


def server_sent(event: Json) -> str:
    name = f"event: {event['type']}\n" if "type" in event else ""
    return f"{name}data: {compact(event)}\n\n"


@contextmanager
def serving(model: Model) -> Iterator[str]:
    """Serves the model, one request at a time, and gives its URL."""
    lock = threading.Lock()

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            length = int(self.headers["Content-Length"] or 0)
            body = json.loads(self.rfile.read(length) or "{}")
            with lock:
                status, answer = model.answer(self.path, body)
            if isinstance(answer, list):
                self.respond(status, "text/event-stream", "".join(map(server_sent, answer)))
            else:
                self.respond(status, "application/json", compact(answer))

        def respond(self, status: int, content_type: str, content: str) -> None:
            payload = content.encode()
            self.send_response(status)
            self.send_header("Content-Type", content_type)
            self.send_header("Content-Length", str(len(payload)))
            self.end_headers()
            self.wfile.write(payload)

        def log_message(self, format: str, *args: object) -> None:
            """Logs nothing, since `--dump` gives every request."""

    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
    try:
        yield f"http://127.0.0.1:{server.server_port}"
    finally:
        server.shutdown()
