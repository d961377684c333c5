"""An nginx that answers every request from memory with one body."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

_CONFIG = """daemon off;
user root; # Only the test's own network reaches it, and VPP's sockets are root's.
pid {folder}/nginx.pid;
error_log stderr;
worker_processes {workers};
worker_cpu_affinity auto {mask:b};
worker_rlimit_nofile {files};
events {{ worker_connections {files}; }}
http {{
  access_log off;
  keepalive_timeout 65;
  keepalive_requests 2000000000;
{temporary}
  map "" $kilobyte {{ default {kilobyte}; }} # A word of this file may not exceed 4 kB.
  server {{
    listen {listen};
    location / {{ return 200 "{body}"; }}
  }}
}}
"""


def nginx_argv(folder: Path, cpus: Sequence[int], listen: str, body_bytes: int, connections: int) -> list[str]:
    """Write its configuration in the folder, and return the command that runs it."""
    kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    text = _CONFIG.format(
        folder=folder,
        workers=len(cpus),
        mask=sum(1 << cpu for cpu in cpus),
        files=2 * connections + 64,
        temporary="\n".join(f"  {kind}_temp_path {folder}/nginx-temporary;" for kind in kinds),
        kilobyte="x" * 1000,
        listen=listen,
        body="${kilobyte}" * (body_bytes // 1000) + "x" * (body_bytes % 1000),
    )
    (folder / "nginx.conf").write_text(text)
    return ["nginx", "-c", f"{folder}/nginx.conf"]
