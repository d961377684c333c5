"""The real TRex on several cores, with no guest and no card: its two ports are joined in memory."""

from contextlib import contextmanager
from pathlib import Path
from unittest import mock

from ansible_collections.dataplane.bench.plugins.module_utils.host.shell import run
from ansible_collections.dataplane.bench.plugins.module_utils.host.trex_server import TrexServer

from tests.support.generators import TREX_DIR

CONFIG = """
- version: 2
  port_limit: 2
  interfaces:
    - "--vdev=net_memif0,role=server,id=0,socket=/run/memif.sock"
    - "--vdev=net_memif1,role=client,id=0,socket=/run/memif.sock,rsize=12"
  port_info:
    - {{src_mac: "02:00:00:00:00:01", dest_mac: "02:00:00:00:00:02"}}
    - {{src_mac: "02:00:00:00:00:02", dest_mac: "02:00:00:00:00:01"}}
  prefix: several-cores
  limit_memory: 1024
  c: {cores}
  platform:
    master_thread_id: 0
    latency_thread_id: 1
    dual_if:
      - socket: 0
        threads: {threads}
"""


@contextmanager
def trex_on_cores(cores, *arguments):
    """Start it in the current namespace, which has its own /run, and yield the generator's options."""
    library = "/run/more_cpus.so"
    run("cc", "-shared", "-fPIC", "-o", library, Path(__file__).with_name("more_cpus.c"), "-ldl")
    config = CONFIG.format(cores=cores, threads=list(range(2, 2 + cores)))
    server = TrexServer(Path("/run"))
    with mock.patch.dict("os.environ", LD_PRELOAD=library):
        server.start(
            {"dir": TREX_DIR, "config": config, "pci": [], "arguments": ["--sleeps", "--no-watchdog", *arguments]}
        )
    try:
        yield {"type": "trex", "dir": TREX_DIR, "tolerance_s": 0.1}
    finally:
        server.stop()
