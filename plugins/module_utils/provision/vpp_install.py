"""The module `vpp_install`."""

from __future__ import annotations

import hashlib
import os
import platform
import re
import shutil
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from ansible.module_utils.urls import open_url

from ..errors import BenchError
from ..host.shell import read, run
from . import apt
from .change import replace_file
from .vpp_scripts import PROGRAM, SYSCTL_SET_ASIDE, contained, refuse_if_running

FDIO = "https://packagecloud.io/fdio"
# A patched build may keep its version number, so the files' checksums say whether it is the installed one.
_INSTALLED_FILES = Path("/var/cache/dataplane-bench/vpp/installed")
_DEBS = ("vpp", "libvppinfra", "vpp-plugin-core", "vpp-plugin-dpdk", "vpp-drivers", "vpp-crypto-engines")
_RPMS = ("vpp", "vpp-lib", "vpp-plugins")
_OWN_BUILD = "build VPP's packages (make pkg-deb or make pkg-rpm) and set vpp_packages, or set vpp_prefix"
_PATIENCE_S = 3600


@dataclass(frozen=True)
class Source:
    """Where to get which version. With no version it is the newest."""

    urls: tuple[str, ...]
    version: str
    login: tuple[str, str] | None


def install_vpp(params: dict[str, Any], check_mode: bool) -> dict[str, Any]:
    work = _work_to_do(params)
    if work:
        refuse_if_running()
    if work and not check_mode:
        if os.geteuid():
            raise BenchError("changing VPP's packages needs root; set ansible_become: true in the inventory")
        work()
    return {"changed": bool(work), "version": installed_version()}


def _work_to_do(params: dict[str, Any]) -> Callable[[], None] | None:
    if params["state"] == "absent":
        packages = _installed_packages()
        return partial(_remove, packages) if packages else None
    if params["files"]:
        files = [Path(file) for file in params["files"]]
        _refuse_foreign_files(files)
        return partial(_install_files, files) if read(_INSTALLED_FILES) != _fingerprint(files) else None
    version, installed = wanted_version(params["release"]), installed_version()
    if installed and version in ("", installed):
        return None
    return partial(_install_rpms if _is_rpm() else _install_debs, _source(params, version))


def wanted_version(release: str) -> str:
    """A release means that build alone, and neither its candidates nor the later commits of its branch."""
    if re.fullmatch(r"\d\d\.\d\d(\.\d+)?", release):
        return f"{release}-release"
    if release and not re.fullmatch(r"\d\d\.\d\d(\.\d+)?-[\w.~+-]+", release, re.ASCII):
        raise BenchError(f"vpp_release must look like 26.06, or be a whole version like 26.10-rc1, not '{release}'")
    return release


def installed_version() -> str | None:
    match = re.match(r"vpp v(\S+)", _version_line())
    return match[1] if match else None


def _version_line() -> str:
    return run(PROGRAM, "--version", check=False).strip() if PROGRAM.exists() else ""


def _is_rpm() -> bool:
    return not Path("/etc/debian_version").exists()


def _source(params: dict[str, Any], version: str) -> Source:
    user, _, password = (params["login"] or "").partition(":")
    login = (unquote(user), unquote(password)) if user else None
    if params["repository"]:
        return Source(urls=(params["repository"].rstrip("/"),), version=version, login=login)
    if _is_rpm():
        raise BenchError(f"FD.io publishes no RPMs of VPP; {_OWN_BUILD}")
    # Each branch has a repository of its own, with every commit's build.
    branches = [version[:5].replace(".", ""), "master"] if version else []
    return Source(urls=tuple(f"{FDIO}/{name}" for name in ("release", *branches)), version=version, login=login)


def _refuse_foreign_files(files: list[Path]) -> None:
    suffix = ".rpm" if _is_rpm() else ".deb"
    for file in files:
        if file.suffix != suffix:
            raise BenchError(f"{file.name}, of vpp_packages, is not a {suffix} file, which this host needs")


def _fingerprint(files: list[Path]) -> str:
    """In check mode the files may not have been copied yet."""
    sums = [f"{hashlib.sha256(file.read_bytes()).hexdigest() if file.exists() else None}  {file}" for file in files]
    return "\n".join([*sums, _version_line()]).strip()


def _install_files(files: list[Path]) -> None:
    with contained(is_rpm=_is_rpm()) as wrapper:
        if _is_rpm():  # dnf brings what they depend on, but skips a version that it has.
            run(*wrapper, "dnf", "install", "--assumeyes", "--nogpgcheck", *files, timeout_s=_PATIENCE_S)
            run(*wrapper, "rpm", "--upgrade", "--force", *files, timeout_s=_PATIENCE_S)
        else:
            apt.install([str(file) for file in files], wrapper=wrapper)
    run(PROGRAM, "--version")
    replace_file(_INSTALLED_FILES, _fingerprint(files))


def _install_debs(source: Source) -> None:
    system = dict(re.findall(r'^(\w+)="?(.*?)"?$', read(Path("/etc/os-release")), re.MULTILINE))
    distribution, suite = system.get("ID", ""), system.get("VERSION_CODENAME", "")
    findings = []
    with tempfile.TemporaryDirectory() as scratch:
        os.chmod(scratch, 0o755)
        for number, url in enumerate(source.urls):
            try:
                repository = apt.Repository(
                    Path(scratch, str(number)),
                    url=f"{url}/{distribution}",
                    suite=suite,
                    key=_key_of(url, source.login),
                    login=source.login,
                )
                wanted = _choose(repository.versions(_DEBS), source.version)
            except BenchError as error:
                findings.append(f"{url}: {error}")
                continue
            with contained(is_rpm=False) as wrapper:
                apt.install(wanted, options=repository.beside_the_hosts_own(), wrapper=wrapper)
            return
    what = f"VPP {source.version}" if source.version else "VPP"
    raise BenchError(
        f"found no {what} for {distribution} {suite} on {platform.machine()}; {_OWN_BUILD}. {'; '.join(findings)}"
    )


def _key_of(url: str, login: tuple[str, str] | None) -> bytes:
    user, password = login or (None, None)
    try:
        answer = open_url(f"{url}/gpgkey", url_username=user, url_password=password, force_basic_auth=bool(login))
        return bytes(answer.read())
    except OSError as error:
        raise BenchError(f"cannot fetch its key: {error}") from None


def _choose(offered: dict[str, list[str]], version: str) -> list[str]:
    """Name each package that this version has, since releases split them differently."""
    if "vpp" not in offered:
        raise BenchError("it has no packages for this system")
    chosen = version or offered["vpp"][0]
    if chosen not in offered["vpp"]:
        raise BenchError(f"its newest are {', '.join(offered['vpp'][:5])}")
    return [f"{package}={chosen}" for package, versions in offered.items() if chosen in versions]


def _install_rpms(source: Source) -> None:
    (url,) = source.urls
    lines = ["[dataplane-bench-vpp]", "name=VPP", f"baseurl={url}/el/$releasever/$basearch", f"gpgkey={url}/gpgkey"]
    lines += ["repo_gpgcheck=1", "gpgcheck=0"]  # The repository's index is signed; its packages are not.
    if source.login:
        lines += [f"username={source.login[0]}", f"password={source.login[1]}"]
    names = [f"{name}-{source.version}" if source.version else name for name in _RPMS]
    with tempfile.TemporaryDirectory() as scratch, contained(is_rpm=True) as wrapper:
        Path(scratch, "vpp.repo").write_text("\n".join(lines) + "\n")
        folders = f"--setopt=reposdir=/etc/yum.repos.d,{scratch}"
        run(*wrapper, "dnf", folders, "install", "--assumeyes", *names, timeout_s=_PATIENCE_S)


def _installed_packages() -> list[str]:
    if _is_rpm():
        return run("rpm", "--query", "--all", "--queryformat=%{NAME}\n", "vpp", "vpp-*").split()
    listing = run("dpkg-query", "--show", "--showformat=${db:Status-Status} ${Package}\n")
    known = re.findall(r"^(\S+) (vpp|vpp-\S+|libvppinfra\S*|python3-vpp-api)$", listing, re.MULTILINE)
    return [package for status, package in known if status != "not-installed"]


def _remove(packages: list[str]) -> None:
    with contained(is_rpm=_is_rpm()) as wrapper:
        if _is_rpm():
            run(*wrapper, "dnf", "remove", "--assumeyes", *packages, timeout_s=_PATIENCE_S)
        else:
            apt.apt_get("purge", *packages, wrapper=wrapper)
    SYSCTL_SET_ASIDE.unlink(missing_ok=True)
    shutil.rmtree(_INSTALLED_FILES.parent, ignore_errors=True)
