"""Servers on loopback for the report's outputs."""

import email
import email.policy
import json
import socket
import subprocess
import threading
import time
import urllib.request
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, HTTPServer

from aiosmtpd.controller import Controller


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


@contextmanager
def smtp_server(**options):
    """Yield a port, and the list that its mail arrives in."""
    inbox = []

    class Handler:
        async def handle_DATA(self, server, session, envelope):
            inbox.append(email.message_from_bytes(envelope.content, policy=email.policy.default))
            inbox[-1].recipients = envelope.rcpt_tos
            return "250 OK"

    controller = Controller(Handler(), "127.0.0.1", free_port(), ready_timeout=60, server_hostname="lab", **options)
    controller.start()
    try:
        yield controller.port, inbox
    finally:
        controller.stop()


@contextmanager
def webhook_server():
    """Yield a server with the `url` to post to, the `posts` that it accepted, and the `status` to answer with."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            self.answer(body)

        def do_PUT(self):
            self.answer(self.rfile.read(int(self.headers["Content-Length"])).decode())

        def answer(self, body):
            status = server.first_statuses.pop(0) if server.first_statuses else server.status
            if status == 200:
                server.posts.append(body)
                server.paths.append(self.path)
            self.send_response(status)
            self.send_header("Location", server.url)
            self.end_headers()

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.url, server.posts, server.status = f"http://127.0.0.1:{server.server_port}/hooks/hunter2", [], 200
        server.paths, server.first_statuses = [], []
        threading.Thread(target=server.serve_forever, args=(0.02,)).start()
        try:
            yield server
        finally:
            server.shutdown()


def fetch(url):
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url, timeout=30) as answer:
        return answer.read()


def eventually(condition, patience_s=120):
    deadline = time.monotonic() + patience_s
    while time.monotonic() < deadline:
        with suppress(OSError):
            if found := condition():
                return found
        time.sleep(0.1)
    raise TimeoutError


@contextmanager
def program(argv, ready_url, env=None):
    with subprocess.Popen(argv, env=env, stdin=subprocess.DEVNULL) as process:
        try:
            eventually(lambda: fetch(ready_url) is not None)
            yield
        finally:
            process.kill()
