"""Parquet files with a checksum. Parquet has none of its own, and a flipped bit would pass for another figure."""

from __future__ import annotations

import hashlib
import io

import polars as pl

from ...module_utils.errors import BenchError

_LABEL = b"dataplane.bench sha256 "
_BLANK = _LABEL + b"0" * 64


def as_parquet(rows: pl.DataFrame) -> bytes:
    """Headline rows come first, and small row groups let a reader of trends pass over the rest.

    The checksum is in the file's metadata, and is that of the file with zeros in its place.
    """
    out = io.BytesIO()
    rows.write_parquet(out, row_group_size=16384, metadata={"checksum": _BLANK.decode()})
    before, _, after = out.getvalue().rpartition(_BLANK)
    return before + _LABEL + hashlib.sha256(out.getvalue()).hexdigest().encode() + after


def has_checksum(data: bytes) -> bool:
    """Say whether the file has a checksum, which the first release did not write. Refuse it if that is wrong."""
    before, label, rest = data.rpartition(_LABEL)
    if not label:
        return False
    if rest[:64] != hashlib.sha256(before + _BLANK + rest[64:]).hexdigest().encode():
        raise BenchError("its checksum is wrong")
    return True
