"""What must be said beside a figure, wherever an expression in a user's table takes it."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True)
class Qualifier:
    remark: str = ""
    at_least: bool = False


class Qualifiers:
    """JMESPath hands on the very objects that it selects, so each is known again by its `id`."""

    def __init__(self) -> None:
        self._known: dict[int, tuple[object, Qualifier]] = {}

    def add(self, value: object, qualifier: Qualifier) -> None:
        # Python shares one object for None and for each small integer.
        if value is not None and not (isinstance(value, int) and abs(value) <= 256):
            self._known[id(value)] = (value, qualifier)

    def of(self, value: object) -> Qualifier | None:
        """Return None for a value that an expression worked out itself."""
        return self._known[id(value)][1] if id(value) in self._known else None

    @property
    def any_remark(self) -> bool:
        return any(qualifier.remark for _, qualifier in self._known.values())
