"""Answer a request without a socket, as if it had gone over one."""

from http.client import responses
from typing import Any

from ccbot_py.exchange import Exchange, Request
from ccbot_py.transport.head import BODILESS, Head, one_line, safe_headers
from ccbot_py.transport.request import Headers, recorded_head, request_headers
from ccbot_py.transport.response import Response


def respond(
    request: Request, status: int, headers: Headers, body: bytes, **exchange_fields: Any
) -> Exchange:
    """The exchange for this answer, with `body` decoded and cut to the request's limit."""
    response = Response(request.content_limit)
    begin(response, status, headers)
    response.add(body)
    return finish(request, response, **exchange_fields)


def begin(response: Response, status: int, headers: Headers, reason: str | None = None) -> None:
    reason = responses.get(status, "") if reason is None else one_line(reason)
    response.begin(Head(status, f"HTTP/1.1 {status} {reason}", safe_headers(headers)))
    response.done = status in BODILESS


def finish(request: Request, response: Response, **exchange_fields: Any) -> Exchange:
    head = recorded_head(request, request_headers(request))
    return response.exchange(request, head, **exchange_fields)
