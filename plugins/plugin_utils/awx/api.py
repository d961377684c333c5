"""Making AWX's objects match what is wanted, through its REST API."""

from __future__ import annotations

import json
import time
from http.client import HTTPException
from typing import Any
from urllib.error import HTTPError
from urllib.parse import urlencode, urljoin

from ansible.module_utils.urls import Request

from ...module_utils.errors import BenchError

SYNC_PATIENCE_S = 600
Object = dict[str, Any]


class Api:
    """In check mode an object that would be made has the id 0, and nothing under it is asked for."""

    def __init__(self, url: str, token: str, validate_certs: bool, check_mode: bool) -> None:
        self._root, self._check_mode = url.rstrip("/") + ("/" if "/api/" in url else "/api/v2/"), check_mode
        headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}
        # A redirect would carry the token to wherever it points.
        self._session = Request(headers, validate_certs=validate_certs, follow_redirects="none", timeout=60)
        self.changes: list[str] = []

    def call(self, method: str, path: str, body: object = None) -> Any:
        if self._check_mode and (method != "GET" or "/0/" in path):
            return {"id": 0, "results": []}
        try:
            data = None if body is None else json.dumps(body)
            return json.loads(self._session.open(method, urljoin(self._root, path), data).read() or "{}")
        except HTTPError as error:
            answer = error.read(500).decode(errors="replace")
            raise BenchError(f"AWX answered {error.code} to {method} {path}: {answer}") from None
        except (OSError, HTTPException, ValueError) as error:
            raise BenchError(f"there is no AWX API at {self._root}: {getattr(error, 'reason', error)}") from None

    def listed(self, path: str, **query: object) -> list[Object]:
        page: Object = {"next": f"{path}?{urlencode(query)}"}
        found: list[Object] = []
        while page.get("next"):
            page = self.call("GET", page["next"])
            found += page["results"]
        return found

    def existing(self, kind: str, name: str) -> int:
        found = self.listed(f"{kind}/", name=name)
        if len(found) != 1:
            raise BenchError(f"AWX has {len(found) or 'no'} {kind.replace('_', ' ')} named '{name}'")
        return int(found[0]["id"])

    def ensure(self, kind: str, key: Object, fields: Object) -> int:
        """Make or correct the object that `key` names, and return its id."""
        label = f"{kind} '{key.get('name') or key['identifier']}'"
        found = self.listed(f"{kind}/", **{name: value for name, value in key.items() if value})
        if not found or not all(key.values()):
            self.changes.append(f"made {label}")
            return int(self.call("POST", f"{kind}/", {**key, **fields})["id"])
        if differing := {name: value for name, value in fields.items() if found[0].get(name) != value}:
            self.changes.append(f"changed {', '.join(differing)} of {label}")
            self.call("PATCH", f"{kind}/{found[0]['id']}/", differing)
        return int(found[0]["id"])

    def relate(self, path: str, wanted: list[int]) -> None:
        """Make a list of related objects hold just these."""
        present = [each["id"] for each in self.listed(path)]
        for body in (
            *({"id": each, "disassociate": True} for each in present if each not in wanted),
            *({"id": each} for each in wanted if each not in present),
        ):
            self.changes.append(f"changed {path}")
            self.call("POST", path, body)

    def put_survey(self, path: str, survey: Object) -> None:
        if self.call("GET", path) != survey:
            self.changes.append(f"changed {path}")
            self.call("POST", path, survey)

    def remove(self, kind: str, found: Object) -> None:
        self.changes.append(f"removed {kind} '{found['identifier']}'")
        self.call("DELETE", f"{kind}/{found['id']}/")

    def await_sync(self, project: int) -> None:
        """AWX accepts a template only if it has seen the playbook in the project."""
        deadline = time.monotonic() + SYNC_PATIENCE_S
        while not self._check_mode and (status := self.call("GET", f"projects/{project}/")["status"]) != "successful":
            if status not in ("new", "pending", "waiting", "running") or time.monotonic() > deadline:
                raise BenchError(f"AWX has not fetched the project, whose status is '{status}'; see its last update")
            time.sleep(2)
