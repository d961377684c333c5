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
    def _written_by_others(self) -> list[str]:
        """Return the host's own arguments as its settings have them, where some may be GRUB's variables."""

    @abstractmethod
    def changes(self, arguments: list[str]) -> list[Change]:
        """Plan to add these, in place of those added before."""

    def others(self) -> list[str]:
        """Return the arguments that the host has without this collection."""
        return self._expanded(self._written_by_others())

    def to_add(self, arguments: list[str]) -> list[str]:
        """Leave out what the host has anyway, and refuse to contradict it."""
        others = self.others()
        if named(arguments, _HUGEPAGES) and (pools := named(others, _HUGEPAGES)):
            raise BenchError(
                f"the boot line already reserves hugepages with {' '.join(pools)}, and a host can have only one owner"
                f" of those; remove them from {self._home_of(pools[0])}, or ask host_tuning for no 1G pages"
            )
        for other in named(others, set(map(name_of, arguments))):
            if other not in arguments:
                ours = named(arguments, [name_of(other)])[0]
                raise BenchError(
                    f"the boot line already has {other}, which clashes with {ours};"
                    f" remove it from {self._home_of(other)}, or change host_tuning's options"
                )
        return [argument for argument in arguments if argument not in others]

    def _home_of(self, argument: str) -> str:
        if argument in self._expanded(["$tuned_params"]):
            return "TuneD's profile (see tuned-adm active)"
        return "the bootloader's settings"

    def _expanded(self, words: list[str]) -> list[str]:
        """Fill in GRUB's variables. The menu's own values outrank those that it loads, and TuneD writes both."""
        variables = {}
        if tuned := re.search(r'^TUNED_BOOT_CMDLINE="?(.*?)"?$', read(self.root / "etc/tuned/bootcmdline"), re.M):
            variables["tuned_params"] = tuned[1]
        for folder in (self.root / "boot/grub", self.root / "boot/grub2"):
            variables.update(re.findall(r"^(\w+)=(.*)$", read(folder / "grubenv"), re.MULTILINE))
            variables.update(re.findall(r'^set (\w+)="(.*)"$', read(folder / "grub.cfg"), re.MULTILINE))
        return re.sub(r"\$\{?(\w+)\}?", lambda match: variables.get(match[1], ""), " ".join(words)).split()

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

    def _written_by_others(self) -> list[str]:
        return self._evaluate([])

    def changes(self, arguments: list[str]) -> list[Change]:
        if missing := lacking(self._evaluate(arguments), arguments):
            later = ", ".join(str(path) for path in self._fragments() if path > self._ours)
            raise BenchError(f"{later} overrides {missing[0]}; make it add to GRUB_CMDLINE_LINUX_DEFAULT instead")
        entry, text = self.entry(), self._fragment(arguments)
        left_over = set(self.added) & set(entry) - {*arguments, *self._written_by_others()}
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
        entries = self._entries("DEFAULT")
        if not entries:
            raise BenchError("grubby knows no default boot entry")
        info = entries[0]
        return [*([f"root={info['root']}"] if info.get("root") else []), *info["args"].split()]

    def _written_by_others(self) -> list[str]:
        return [argument for argument in self.entry() if argument not in self.added]

    def changes(self, arguments: list[str]) -> list[Change]:
        entry = self.entry()
        present = [argument for argument in self.added if argument in entry]
        rescue = self._rescue_entries()
        untuned = {kernel: [word for word in line if word not in self.added] for kernel, line in rescue.items()}
        if present == arguments and not lacking(entry, arguments):
            if rescue == untuned:
                return []
            found, wanted = ("\n".join(map(" ".join, lines.values())) for lines in (rescue, untuned))
            return [Change("the rescue entry", found, wanted, lambda: self._set_rescue_entries(untuned))]

        def install() -> None:
            try:
                self._swap("ALL", present, arguments)
                self._check(entry, self.entry(), arguments)
            except BenchError:
                self._swap("ALL", arguments, present)
                raise
            finally:
                self._set_rescue_entries(untuned)

        return [Change("the boot entry", " ".join(entry), " ".join(self._predicted(arguments)), install)]

    def _rescue_entries(self) -> dict[str, list[str]]:
        """Return each one's arguments, by its kernel."""
        default = self._entries("DEFAULT")[0].get("kernel")
        return {
            info["kernel"]: info["args"].split()
            for info in self._entries("ALL")
            if "rescue" in info.get("kernel", "") and info["kernel"] != default
        }

    def _set_rescue_entries(self, wanted: dict[str, list[str]]) -> None:
        """Only `ALL` reaches the kernels that are installed later, but it tunes the way back in too."""
        for kernel, line in self._rescue_entries().items():
            extra = [word for word in line if word not in wanted[kernel]]
            self._swap(kernel, extra, [word for word in wanted[kernel] if word not in line])

    @staticmethod
    def _entries(which: str) -> list[dict[str, str]]:
        blocks = re.split(r"^index=", run("grubby", f"--info={which}"), flags=re.MULTILINE)
        entries = [dict(re.findall(r'^(\w+)="?(.*?)"?$', block, re.MULTILINE)) for block in blocks]
        return [info for info in entries if "args" in info]

    @staticmethod
    def _swap(kernel: str, old: list[str], new: list[str]) -> None:
        for option, arguments in (("--remove-args", old), ("--args", new)):
            if arguments:
                run("grubby", f"--update-kernel={kernel}", f"{option}={' '.join(arguments)}")


def find_bootloader(root: Path, added: list[str]) -> Bootloader:
    if shutil.which("grub-mkconfig") and (root / "boot/grub/grub.cfg").exists():
        return Grub(root, added)
    if shutil.which("grubby"):
        return Grubby(root, added)
    raise BenchError("neither GRUB's /boot/grub/grub.cfg nor grubby is here, so the kernel's arguments cannot be set")
