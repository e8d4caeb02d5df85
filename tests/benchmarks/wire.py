"""A keep-alive HTTP client that does next to nothing, so that a ratio is the server's own."""

import json
import re
import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from time import perf_counter
from uuid import uuid4

LENGTH = re.compile(rb"\r\ncontent-length: (\d+)", re.IGNORECASE)


class Wire:
    """`seconds` counts only the wait for replies, not the writing of requests or their checking."""

    def __init__(self, port, secret):
        self.address = ("127.0.0.1", port)
        self.head = f"Host: 127.0.0.1\r\nAuthorization: Bearer {secret}\r\n"
        self.seconds = 0.0

    def clock(self):
        return self.seconds

    def post(self, route, bodies, clients=1, *, keyed=False):
        """The replies to these bodies, which are dealt out among so many clients.

        `route` may be a list, with one for each client. `keyed` adds an `Idempotency-Key`.
        """
        routes = [route] * clients if isinstance(route, str) else route
        shares = [
            [self._request(own, body, keyed) for body in bodies[client::clients]]
            for client, own in enumerate(routes)
        ]
        with ExitStack() as stack:
            lines = [
                stack.enter_context(socket.create_connection(self.address, 120)) for _ in routes
            ]
            each = map if clients == 1 else stack.enter_context(ThreadPoolExecutor(clients)).map
            began = perf_counter()
            replies = list(each(_ask, lines, shares))
            self.seconds += perf_counter() - began
        return [json.loads(reply) for share in replies for reply in share]

    def _request(self, route, value, keyed):
        body = json.dumps(value).encode()
        content = f"Content-Type: application/json\r\nContent-Length: {len(body)}\r\n"
        content += f"Idempotency-Key: {uuid4()}\r\n" if keyed else ""
        return f"POST /api/v1/{route} HTTP/1.1\r\n{self.head}{content}\r\n".encode() + body


def _ask(connection, requests):
    replies = []
    for request in requests:
        connection.sendall(request)
        received = _more(connection)
        while b"\r\n\r\n" not in received:
            received += _more(connection)
        head, _, body = received.partition(b"\r\n\r\n")
        length = int(LENGTH.search(head)[1])
        while len(body) < length:
            body += _more(connection)
        assert head.startswith(b"HTTP/1.1 20"), (head, body)
        replies.append(body)
    return replies


def _more(connection):
    received = connection.recv(1 << 18)
    assert received, "The server closed the connection."
    return received
