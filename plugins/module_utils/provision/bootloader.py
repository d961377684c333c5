"""Adding this collection's kernel arguments to the boot entry, and no more than that."""

from __future__ import annotations

import re
import shlex
import shutil
from abc import ABC, abstractmethod
from collections.abc import Collection
from pathlib import Path

from ..errors import BenchError
from ..host.shell import read, run
from .change import Change, replace_file
from .tuning_plan import name_of

_HUGEPAGES = ("hugepagesz", "hugepages")


def named(line: list[str], names: Collection[str]) -> list[str]:
    return [argument for argument in line if name_of(argument) in names]


def lacking(line: list[str], arguments: list[str]) -> list[str]:
    """List the arguments that a command line does not put in force. The last of a name wins."""
    last = {name_of(argument): argument for argument in line}
    pages = named(arguments, _HUGEPAGES)
    in_order = named(line, _HUGEPAGES) == pages
    return [a for a in arguments if last.get(name_of(a)) != a or (a in pages and not in_order)]


class Bootloader(ABC):
    """`added` is what an earlier run put there."""

    def __init__(self, root: Path, added: list[str]) -> None:
        self.root, self.added = root, added

    @abstractmethod
    def entry(self) -> list[str]:
        """Return the arguments that the next boot gets."""

    @abstractmethod
    def others(self) -> list[str]:
        """Return the arguments that the host has without this collection."""

    @abstractmethod
    def changes(self, arguments: list[str]) -> list[Change]:
        """Plan to add these, in place of those added before."""

    def to_add(self, arguments: list[str]) -> list[str]:
        """Leave out what the host has anyway, and refuse to contradict it."""
        others = self.others()
        for other in named(others, set(map(name_of, arguments))):
            if other not in arguments or name_of(other) in _HUGEPAGES:
                ours = named(arguments, [name_of(other)])[0]
                raise BenchError(
                    f"the boot line already has {other}, which clashes with {ours};"
                    " remove it from the bootloader's settings, or change host_tuning's options"
                )
        return [argument for argument in arguments if argument not in others]

    def _predicted(self, arguments: list[str]) -> list[str]:
        return [word for word in self.entry() if word not in (*self.added, *arguments)] + arguments

    def _check(self, before: list[str], after: list[str], arguments: list[str]) -> None:
        lost = [word for word in named(before, ["console"]) if word not in after]
        lost += [] if named(after, ["root"]) else named(before, ["root"])
        if missing := lost + lacking(after, arguments):
            raise BenchError(
                f"the new boot entry would lack {' '.join(missing)}, so the old one was kept;"
                f" check /etc/default/grub. It came out as: {' '.join(after)}"
            )


class Grub(Bootloader):
    """Debian's and Ubuntu's: shell fragments, from which the menu is generated."""

    def __init__(self, root: Path, added: list[str]) -> None:
        super().__init__(root, added)
        self._menu, self._ours = root / "boot/grub/grub.cfg", root / "etc/default/grub.d/zz-dataplane-bench.cfg"

    def entry(self) -> list[str]:
        return self._first_entry(self._menu)

    def others(self) -> list[str]:
        return self._evaluate([])

    def changes(self, arguments: list[str]) -> list[Change]:
        if missing := lacking(self._evaluate(arguments), arguments):
            later = ", ".join(str(path) for path in self._fragments() if path > self._ours)
            raise BenchError(f"{later} overrides {missing[0]}; make it add to GRUB_CMDLINE_LINUX_DEFAULT instead")
        entry, text = self.entry(), self._fragment(arguments)
        left_over = set(self.added) & set(entry) - {*arguments, *self.others()}
        if read(self._ours) == text.strip() and not lacking(entry, arguments) and not left_over:
            return []
        after = " ".join(self._predicted(arguments))
        return [Change("the boot entry", " ".join(entry), after, lambda: self._install(arguments))]

    def _install(self, arguments: list[str]) -> None:
        """The new menu replaces the old one only once it has been checked."""
        old, candidate = read(self._ours), self._menu.with_name("grub.cfg.candidate")
        replace_file(self._ours, self._fragment(arguments))
        try:
            run("grub-mkconfig", "-o", candidate)
            self._check(self.entry(), self._first_entry(candidate), arguments)
        except BenchError:
            replace_file(self._ours, old and old + "\n")
            candidate.unlink(missing_ok=True)
            raise
        shutil.copymode(self._menu, candidate)
        run("sync", candidate)
        candidate.replace(self._menu.resolve())
        run("sync", "--file-system", self._menu)

    @staticmethod
    def _fragment(arguments: list[str]) -> str:
        # The recovery entry does not read this variable, and so stays a way back in.
        line = f'GRUB_CMDLINE_LINUX_DEFAULT="$GRUB_CMDLINE_LINUX_DEFAULT {" ".join(arguments)}"'
        return f"# Written by dataplane.bench.host_tuning.\n{line}\n" if arguments else ""

    def _fragments(self) -> list[Path]:
        return sorted({*self._ours.parent.glob("*.cfg"), self._ours})

    def _evaluate(self, arguments: list[str]) -> list[str]:
        """Read the settings as grub-mkconfig does, with these arguments in our file."""
        script = [
            self._fragment(arguments) if path == self._ours else f". {shlex.quote(str(path))} >/dev/null"
            for path in (self.root / "etc/default/grub", *self._fragments())
            if path == self._ours or path.exists()
        ]
        script.append('printf %s "$GRUB_CMDLINE_LINUX $GRUB_CMDLINE_LINUX_DEFAULT"')
        return run("sh", "-c", "\n".join(script)).split()

    @staticmethod
    def _first_entry(menu: Path) -> list[str]:
        match = re.search(r"^\s*linux(?:efi|16)?\s+\S*vmlinu\S*(.*)$", read(menu), re.MULTILINE)
        if not match:
            raise BenchError(f"{menu} has no entry that boots Linux")
        return match[1].split()


class Grubby(Bootloader):
    """Red Hat's: each kernel's entry is edited in place."""

    def entry(self) -> list[str]:
        info = dict(re.findall(r'^(\w+)="?(.*?)"?$', run("grubby", "--info=DEFAULT"), re.MULTILINE))
        if "args" not in info:
            raise BenchError("grubby knows no default boot entry")
        return [*([f"root={info['root']}"] if info.get("root") else []), *info["args"].split()]

    def others(self) -> list[str]:
        return [argument for argument in self.entry() if argument not in self.added]

    def changes(self, arguments: list[str]) -> list[Change]:
        entry = self.entry()
        present = [argument for argument in self.added if argument in entry]
        if present == arguments and not lacking(entry, arguments):
            return []

        def install() -> None:
            self._swap(present, arguments)
            try:
                self._check(entry, self.entry(), arguments)
            except BenchError:
                self._swap(arguments, present)
                raise

        return [Change("the boot entry", " ".join(entry), " ".join(self._predicted(arguments)), install)]

    @staticmethod
    def _swap(old: list[str], new: list[str]) -> None:
        for option, arguments in (("--remove-args", old), ("--args", new)):
            if arguments:
                run("grubby", "--update-kernel=ALL", f"{option}={' '.join(arguments)}")


def find_bootloader(root: Path, added: list[str]) -> Bootloader:
    if shutil.which("grub-mkconfig") and (root / "boot/grub/grub.cfg").exists():
        return Grub(root, added)
    if shutil.which("grubby"):
        return Grubby(root, added)
    raise BenchError("neither GRUB's /boot/grub/grub.cfg nor grubby is here, so the kernel's arguments cannot be set")
