"""A `command` generator that puts real frames on two interfaces, as a lab's adapter for its own gear would."""

import json
import sys
from contextlib import ExitStack

from ansible_collections.dataplane.bench.plugins.module_utils.generators.base import Request
from ansible_collections.dataplane.bench.plugins.module_utils.generators.registry import make_generator

generator = make_generator({"ports": sys.argv[1:3]}, json.loads(sys.argv[3]))
with ExitStack() as cleanup:
    generator.open(cleanup)
    for line in sys.stdin:
        counts = generator.send(Request(late_wait_s=0.1, **json.loads(line)), lambda: None)
        print(
            json.dumps(
                {"offered": sum(counts.offered), "forwarded": sum(counts.forwarded), "duration_s": counts.actual_s}
            ),
            flush=True,
        )
