"""A `command` generator in front of a simulated device: python -m tests.support.simulated_generator FAMILY SEED."""

import json
import sys

from tests.support.odd_devices import any_device

device = any_device(sys.argv[1], int(sys.argv[2]))
for line in sys.stdin:
    asked = json.loads(line)
    limit = asked.get("max_lost")
    stop = None if limit is None else lambda _s, _offered, lost, limit=limit: lost > limit
    offered, forwarded = device.trial(asked["load_pps"], asked["duration_s"], stop)
    print(json.dumps({"offered": offered, "forwarded": forwarded, "duration_s": device.last_duration_s}), flush=True)
