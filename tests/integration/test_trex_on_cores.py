"""With TREX_DIR, the real TRex on four cores over a path that loses nothing. TREX_TRIALS=50 is the full test."""

import os
import re
import time
from pathlib import Path

import pytest
from ansible_collections.dataplane.bench.plugins.module_utils.generators.base import Request

from tests.support.generators import TREX_DIR, TWO_WAYS, in_own_process, opened
from tests.support.trex_on_cores import trex_on_cores

pytestmark = [pytest.mark.skipif(not TREX_DIR, reason="TREX_DIR is not set"), pytest.mark.usefixtures("network")]
CSIT_DIR = os.environ.get("CSIT_DIR")
CORES = 4
TRIALS = int(os.environ.get("TREX_TRIALS", "2"))
STRICT = "TREX_TRIALS" in os.environ  # The full test wants a quiet machine, and repeats no trial.
TRIALS_A_PROCESS = 10  # With their rests they fit into the time that `in_own_process` allows.
PLAIN = {"directions": TWO_WAYS}


def send(generator, request, rest_s=0):
    """No trial may lose a frame. One in which this machine stalled TRex is repeated, as the meter repeats it."""
    for _ in range(3):
        time.sleep(rest_s)
        counts = generator.send(request, lambda: None)
        assert counts.forwarded == counts.offered, counts
        is_whole = sum(counts.offered) >= request.load_pps * request.duration_s - len(counts.offered)
        if is_whole and counts.actual_s <= request.duration_s + counts.tolerance_s:
            return counts
        assert not STRICT, counts
    raise AssertionError(f"TRex fell short three times in a row: {counts}")


def whole_trials(trials, rest_s):
    with trex_on_cores(CORES) as spec, opened(spec, PLAIN) as generator:
        # Every measurement begins with a warm-up. Without hugepages, TRex stalls while it first touches its buffers.
        warm_up = generator.send(Request(load_pps=20000, duration_s=2, late_wait_s=0.5), lambda: None)
        assert warm_up.forwarded == warm_up.offered, warm_up
        for _ in range(trials):
            counts = send(generator, Request(load_pps=20000, duration_s=0.5, late_wait_s=0.5), rest_s)
            assert counts.offered == pytest.approx((5000, 5000), abs=1)
            for volume in (*counts.sent_volume, *counts.received_volume):
                assert volume.bytes == 64 * volume.frames > 0


@pytest.mark.parametrize("rest_s", [0, 5])
def test_every_frame_is_sent_and_comes_back(rest_s):
    for done in range(0, TRIALS, TRIALS_A_PROCESS):
        in_own_process(whole_trials, min(TRIALS_A_PROCESS, TRIALS - done), rest_s)


def latency_and_capture():
    ipv6_udp = {"src_ip": "2001:2::1", "dst_ip": "2001:2::2", "protocol": "udp"}
    traffic = {"frame": 78, "directions": [ipv6_udp, ipv6_udp]}
    with trex_on_cores(CORES) as spec, opened(spec, traffic) as generator:
        for _ in range(2):  # The second histogram must not hold the first.
            counts = send(generator, Request(load_pps=2000, duration_s=0.5, late_wait_s=0.5, latency_pps=400))
            assert counts.offered == pytest.approx((500, 500), abs=1)
            for histogram in counts.latency:
                assert histogram.received == histogram.sent == pytest.approx(200, abs=1)
            assert all(volume.bytes == 78 * volume.frames for volume in counts.received_volume)

        capture = generator.capture(Request(load_pps=1000, duration_s=0.05, late_wait_s=0.5), lambda: None)
        assert capture.complete
        assert len(capture.sent) == sum(capture.counts.offered) > 0
        assert sorted((1 - port, frame) for port, frame in capture.sent) == sorted(capture.received)

        other = capture.sent[0][1] + b"longer"
        assert generator.exchange(0, [other], 0.5) == [(1, other)]
        after = send(generator, Request(load_pps=2000, duration_s=0.1, late_wait_s=0.5))
        assert after.sent_volume[0].bytes == 78 * after.offered[0] > 78


def test_latency_is_measured_where_several_cores_receive_and_frames_are_captured():
    in_own_process(latency_and_capture)


def csit_profiles(names):
    folder, dut = Path(CSIT_DIR, "GPL/traffic_profiles/trex"), ["02:00:00:00:00:aa", "02:00:00:00:00:bb"]
    with trex_on_cores(2) as spec:
        for name in names:
            with opened({**spec, "dst_macs": dut}, {"frame": 200, "profile": str(folder / name)}) as generator:
                capture = generator.capture(Request(load_pps=1000, duration_s=0.02, late_wait_s=0.5), lambda: None)
            assert capture.counts.forwarded == capture.counts.offered, name
            assert {port for port, _ in capture.sent} == ({0} if "-udir" in name else {0, 1}), name
            assert {len(frame) + 4 for _, frame in capture.sent} == {200}, name
            if not re.search(r"Ether\(\s*\w", (folder / name).read_text()):  # Others name their own addresses.
                assert all(frame[:6].hex(":") == dut[port] for port, frame in capture.sent), name


@pytest.mark.skipif(not CSIT_DIR, reason="CSIT_DIR is not set")
def test_csits_stream_profiles_are_sent_by_direction_and_aimed_at_the_dut():
    files = sorted(Path(CSIT_DIR, "GPL/traffic_profiles/trex").glob("trex-stl-*.py"))
    names = [file.name for file in files if "json" not in file.name]  # That one reads a file that CSIT lacks.
    chosen = names if STRICT else names[::25]
    for first in range(0, len(chosen), 60):
        in_own_process(csit_profiles, chosen[first : first + 60])
