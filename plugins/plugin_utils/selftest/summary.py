"""The one file that a user attaches to a bug report. It takes only what is listed here, so no secret can slip in."""

from __future__ import annotations

import json
import platform
import re
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any

from ansible.release import __version__ as ansible_version

from ..results.identity import Result
from ..results.store import write_atomically
from .privacy import without_private
from .verdicts import Verdict

FILE_NAME = "selftest.json"

_HOST_FACTS = ("os", "kernel", "arch", "iommu", "kvm", "numa")
# Its calibration is left out, since that keeps the whole boot line.
_CPU_FACTS = (
    *("vendor", "model", "microcode", "sockets", "cores", "threads"),
    *("isolated", "turbo", "governor", "c_states"),
)
_NIC_FACTS = re.compile(r"pci|pcie_\w+|device_id|driver\w*|firmware|numa|mtu|link|speed_mbps|flow_control|\w+_vfs")
# A boot line may hold an iSCSI password or a key's URL.
_KERNEL_ARGUMENTS = re.compile(
    r"(isolcpus|nohz_full|rcu_nocbs|irqaffinity|\w*hugepages\w*|\w*iommu[\w.]*|\w+_pstate|[\w.]+max_cstate|mitigations)"
    r"=[\w,:-]+"
)
_RESULT_KEYS = ("status", "message", "failure", "frame_proof", "max_load_pps", "line_rate_pps", "trials")
_IDENTITY_KEYS = ("dut", "build", "nic", "driver", "test", "frame", "cores", "method")
_GENERATOR_KEYS = ("type", "version", "drivers", "cores", "mode")
_DUT_KEYS = ("layout", "ports", "workers", "proofs", "details")


def testbed_summary(
    verdicts: Sequence[Verdict], results: Sequence[Result], facts: Mapping[str, Mapping[str, Any]]
) -> dict[str, Any]:
    """`facts` are those of each host that was reached."""
    return {
        "verdicts": [
            {"check": each.check, "verdict": each.grade, "finding": each.finding, "remedy": each.remedy}
            for each in verdicts
        ],
        "hosts": {name: _host(each) for name, each in facts.items()},
        "tests": [_test(result) for result in results],
    }


def write_summary(folder: Path, testbeds: Mapping[str, Any], private: Mapping[str, str]) -> Path:
    """Messages quote other programs, so each `private` text is replaced in them too, by what it maps to."""
    versions = {"collection": _collection_version(), "ansible": ansible_version, "python": platform.python_version()}
    summary = {"versions": versions, "testbeds": without_private(testbeds, private)}
    write_atomically(folder / FILE_NAME, json.dumps(summary, indent=1) + "\n")
    return folder / FILE_NAME


def _collection_version() -> str:
    root = Path(__file__).parents[3]
    # An installed collection has a manifest, and a checkout has galaxy.yml.
    text = next(path for path in (root / "MANIFEST.json", root / "galaxy.yml") if path.exists()).read_text()
    return re.findall(r'\bversion"?: "?([\w.+-]+)', text)[0]


def _only(values: Mapping[str, Any], keys: Collection[str]) -> dict[str, Any]:
    return {key: values[key] for key in keys if key in values}


def _host(facts: Mapping[str, Any]) -> dict[str, Any]:
    return {
        **_only(facts, _HOST_FACTS),
        "cpu": _only(facts["cpu"], _CPU_FACTS),
        "kernel_arguments": [word for word in facts["cmdline"].split() if _KERNEL_ARGUMENTS.fullmatch(word)],
        "nics": [
            {key: value for key, value in nic.items() if _NIC_FACTS.fullmatch(key)}
            for nic in facts["nics"]
            if nic["pci"]
        ],
    }


def _test(result: Result) -> dict[str, Any]:
    return {
        **_only(result["identity"], _IDENTITY_KEYS),
        **_only(result, _RESULT_KEYS),
        "other_trials": result["other_trials"],
        "generator": _only(result.get("generator", {}), _GENERATOR_KEYS),
        "duts": {name: _only(dut, _DUT_KEYS) for name, dut in result["duts"].items()},
    }
