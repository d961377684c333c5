"""Where a history is kept: a folder or S3. In both, a file appears whole or not at all."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any, Protocol

from ...module_utils.errors import BenchError
from .store import write_atomically


class Shelf(Protocol):
    def names(self, prefix: str) -> list[str]: ...

    def get(self, name: str) -> bytes | None: ...

    def put(self, name: str, data: bytes) -> None: ...


def open_shelf(where: str) -> Shelf:
    scheme, found, rest = where.partition("://")
    if not found:
        return Folder(Path(where).expanduser())
    bucket, _, prefix = rest.partition("/")
    has_login = "@" in bucket or ":" in bucket  # A secret key may hold a slash, which puts the @ in the prefix.
    if scheme.lower() not in ("s3", "s3a") or has_login or not bucket:
        raise BenchError("report_history must be a folder or s3://BUCKET/PREFIX, with no credentials in it")
    return Bucket(bucket, prefix)


class Folder:
    def __init__(self, root: Path) -> None:
        self._root = root

    def names(self, prefix: str) -> list[str]:
        found = (path for path in self._root.glob(f"{prefix}*/**/[!.]*") if path.is_file())
        return sorted(str(path.relative_to(self._root)) for path in found)

    def get(self, name: str) -> bytes | None:
        try:
            return (self._root / name).read_bytes()
        except FileNotFoundError:
            return None
        except OSError as error:
            raise BenchError(f"cannot read {self._root / name}: {error.strerror}") from None

    def put(self, name: str, data: bytes) -> None:
        write_atomically(self._root / name, data)


class Bucket:
    """Credentials, region and endpoint come from where AWS's own tools take them."""

    def __init__(self, bucket: str, prefix: str) -> None:
        self._bucket, self._prefix = bucket, f"{prefix.strip('/')}/".lstrip("/")

    @cached_property
    def _client(self) -> Any:
        import boto3
        from botocore.config import Config

        return boto3.client("s3", config=Config(connect_timeout=10, retries={"mode": "standard"}))

    @contextmanager
    def _explained(self) -> Iterator[None]:
        from botocore.exceptions import BotoCoreError, ClientError

        try:
            yield
        except (BotoCoreError, ClientError, ValueError) as error:
            raise BenchError(f"s3://{self._bucket}/{self._prefix}: {error}") from None

    def names(self, prefix: str) -> list[str]:
        with self._explained():
            pages = self._client.get_paginator("list_objects_v2").paginate(
                Bucket=self._bucket, Prefix=self._prefix + prefix
            )
            return [item["Key"].removeprefix(self._prefix) for page in pages for item in page.get("Contents", ())]

    def get(self, name: str) -> bytes | None:
        with self._explained():
            try:
                return bytes(self._client.get_object(Bucket=self._bucket, Key=self._prefix + name)["Body"].read())
            except self._client.exceptions.NoSuchKey:
                return None

    def put(self, name: str, data: bytes) -> None:
        with self._explained():
            self._client.put_object(Bucket=self._bucket, Key=self._prefix + name, Body=data)


class Rehearsed:
    """For check mode: it reads a real shelf, and keeps what is put in memory."""

    def __init__(self, real: Shelf) -> None:
        self._real = real
        self._put: dict[str, bytes] = {}

    def names(self, prefix: str) -> list[str]:
        return sorted({*self._real.names(prefix), *(name for name in self._put if name.startswith(prefix))})

    def get(self, name: str) -> bytes | None:
        return self._put.get(name) or self._real.get(name)

    def put(self, name: str, data: bytes) -> None:
        self._put[name] = data
