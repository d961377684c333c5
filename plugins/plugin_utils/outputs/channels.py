"""E-mail and a webhook. A URL or a password may be a secret, so no message here repeats one."""

from __future__ import annotations

import json
import smtplib
import ssl
import time
from collections import Counter
from collections.abc import Sequence
from email.message import EmailMessage
from email.utils import formatdate, getaddresses, make_msgid
from html import escape
from http import HTTPStatus
from http.client import HTTPException
from typing import Protocol
from urllib.error import HTTPError, URLError
from urllib.parse import unquote, urlsplit

from ...module_utils import values
from ...module_utils.errors import BenchError
from ..report.wording import one_line
from .events import KINDS, Event

TIMEOUT_S = 20
RETRY_WAITS_S = (1.0, 3.0, 9.0)
_LONGEST_WAIT_S = 60
_PORTS = {"none": 25, "starttls": 587, "tls": 465}


class Channel(Protocol):
    address: str  # Tells it from other channels in the ledger.

    def tell(self, events: Sequence[Event], heading: str, link: str) -> None: ...


def subject_of(events: Sequence[Event], heading: str) -> str:
    counts = Counter(event.kind for event in events)
    news = ", ".join(f"{counts[kind]} {kind}{'s' * (counts[kind] > 1)}" for kind in KINDS if counts[kind])
    return one_line(f"{heading}: {news} on {', '.join(dict.fromkeys(event.test['testbed'] for event in events))}")[:200]


def body_of(events: Sequence[Event], link: str, most: int) -> str:
    lines = []
    for kind in KINDS:
        if found := [f"- {one_line(event.text)[:1000]}" for event in events if event.kind == kind]:
            rest = [f"and {len(found) - most} more"] if len(found) > most else []
            lines += [f"{kind.capitalize()}s", *found[:most], *rest, ""]
    return "\n".join([*lines, f"Report: {link}"])


class Mail:
    def __init__(self, given: object) -> None:
        keys = ("to", "from", "host", "port", "security", "username", "password")
        spec = values.mapping(given if isinstance(given, dict) else {"to": given}, "report_email", keys)
        self._to = _addresses(spec.get("to"), "to")
        self._from = _addresses(spec.get("from", self._to[0]), "from")[0]
        self._host = str(spec.get("host", "localhost")).strip()
        port = values.integer(spec.get("port", 0), "report_email.port", high=65535)
        usual = (
            "tls"
            if port == _PORTS["tls"]
            else "none"
            if self._host in ("localhost", "127.0.0.1", "::1")
            else "starttls"
        )
        self._security = values.choice(spec.get("security", usual), "report_email.security", _PORTS)
        self._port = port or _PORTS[self._security]
        self._login = [str(spec[key]) for key in ("username", "password") if key in spec]
        if len(self._login) == 1:
            raise BenchError("report_email needs both a username and a password, or neither")
        self.address = " ".join(sorted(self._to))

    def tell(self, events: Sequence[Event], heading: str, link: str) -> None:
        message = EmailMessage()
        message["Subject"], message["From"], message["To"] = (
            subject_of(events, heading),
            self._from,
            ", ".join(self._to),
        )
        message["Date"], message["Message-ID"] = formatdate(), make_msgid(domain=self._from.rpartition("@")[2])
        message.set_content(body_of(events, link, 1000), cte="quoted-printable")
        context = ssl.create_default_context()
        try:
            with (
                smtplib.SMTP_SSL(self._host, self._port, timeout=TIMEOUT_S, context=context)
                if self._security == "tls"
                else smtplib.SMTP(self._host, self._port, timeout=TIMEOUT_S)
            ) as server:
                if self._security == "starttls":
                    server.starttls(context=context)
                if self._login:
                    server.login(self._login[0], self._login[1])
                refused = server.send_message(message)
        except (OSError, UnicodeError) as error:
            cause = "its names must be ASCII" if isinstance(error, UnicodeError) else error
            raise BenchError(f"the mail through {self._host} port {self._port} was not sent: {cause}") from None
        if refused:
            raise PartlyDelivered(f"{self._host} refused the mail for {', '.join(refused)}")


class PartlyDelivered(BenchError):
    """Some recipients have it, and must not get it again."""


def _addresses(given: object, key: str) -> list[str]:
    texts = [
        str(item).replace(";", ",").strip(", ")
        for item in ([given] if isinstance(given, str) else values.listed(given))
    ]
    found = [address for _, address in getaddresses(texts)]
    if not found or not all("@" in address and len(address.split()) == 1 for address in found):
        raise BenchError(f"report_email.{key} must be e-mail addresses, separated by commas")
    return found


class Endpoint:
    def __init__(self, url: object, variable: str) -> None:
        try:
            parts = urlsplit(str(url).strip())
            valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
        except ValueError:
            valid = False
        if not valid or len(parts.geturl().split()) > 1:
            raise BenchError(f"{variable} must be a URL that starts with http:// or https://")
        self.address = parts._replace(netloc=parts.netloc.rpartition("@")[2]).geturl()
        self._name = f"{variable} at {parts.hostname}"
        self._login = {"url_username": unquote(parts.username or ""), "url_password": unquote(parts.password or "")}

    def send(self, method: str, url: str, content_type: str, data: bytes) -> None:
        """A redirect is an error, since following it would drop the body and seem to succeed."""
        from ansible.module_utils.urls import open_url

        options = {"force_basic_auth": True, "follow_redirects": "none", "timeout": TIMEOUT_S, "use_netrc": False}
        waits_s = list(RETRY_WAITS_S)
        while True:
            try:
                open_url(url, data, {"Content-Type": content_type}, method, **options, **self._login).close()
                return
            except HTTPError as error:
                busy = error.code == HTTPStatus.TOO_MANY_REQUESTS or error.code >= HTTPStatus.INTERNAL_SERVER_ERROR
                if not busy or not waits_s:
                    raise BenchError(f"{self._name} answered with HTTP status {error.code}") from None
                time.sleep(max(waits_s.pop(0), _wait_asked_for_s(error)))
            except (OSError, HTTPException, ValueError) as error:
                cause = error.reason if isinstance(error, URLError) else type(error).__name__
                if not isinstance(getattr(error, "reason", error), ConnectionError) or not waits_s:
                    raise BenchError(f"{self._name} cannot be reached: {cause}") from None
                time.sleep(waits_s.pop(0))


def _wait_asked_for_s(error: HTTPError) -> float:
    seconds = error.headers.get("Retry-After", "").strip()
    return min(int(seconds), _LONGEST_WAIT_S) if seconds.isdecimal() else 0


class Webhook(Endpoint):
    def tell(self, events: Sequence[Event], heading: str, link: str) -> None:
        # Slack and its like show `text`, and would read a mention or a link in angle brackets.
        text = escape(f"{subject_of(events, heading)}\n\n{body_of(events, link, 10)}", quote=False)
        body = {"text": text, "report": link, "events": [event.as_json() for event in events]}
        self.send("POST", self.address, "application/json", json.dumps(body).encode())
