"""A real HTTP server on loopback, for a test to send webhooks to."""

import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@contextmanager
def receiver(respond, tls=None):
    """Yield the port, and the list of (path, headers, body) so far. `respond(handler)` writes each reply."""
    calls = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            calls.append((self.path, dict(self.headers), self.rfile.read(int(self.headers["Content-Length"]))))
            with suppress(OSError):  # the sender may hang up
                respond(self)

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield server.server_port, calls
        finally:
            server.shutdown()


def accept(handler):
    handler.wfile.write(b"HTTP/1.1 204 No Content\r\n\r\n")
