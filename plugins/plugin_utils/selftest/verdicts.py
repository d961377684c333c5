"""What a testbed's selftest results say about it: a verdict on each check, and a remedy where it is not good."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from ...module_utils.values import rate_text
from ..plan.ways import NO_LOOP
from ..results.identity import Result, physical_cores
from ..results.result import THROUGHPUT_UNIT
from ..results.status import AT_MAX_LOAD, GENERATOR_LIMITED, LEFT_OUT, PASSED, has_figures, is_failure
from ..run.prove import idle_workers
from . import remedies

GOOD, LIMITED, BAD, NOT_CHECKED = "good", "limited", "bad", "not checked"
CEILING = "the TG's ceiling"
# Twice the cores should nearly double the rate. Under this gain, something else holds the DUT back.
LEAST_GAIN_OF_MORE_CORES = 1.2
LEAST_SHARE_OF_LATENCY_FRAMES = 0.9


@dataclass(frozen=True)
class Verdict:
    check: str
    grade: str
    finding: str
    remedy: str = ""
    result: Result | None = None  # The one that it rests on.

    def __str__(self) -> str:
        return f"{self.check}: {self.finding}" + (f". Remedy: {self.remedy}" if self.remedy else "")


def judge(results: Sequence[Result]) -> list[Verdict]:
    """Judge the results of one testbed. A check whose test did not run is never good."""
    rates = [result for result in results if result["identity"]["method"] == "mrr"]
    looped = [result for result in rates if result["identity"]["dut"] == "loop"]
    through_dut = [result for result in rates if result["identity"]["dut"] != "loop"]
    one_core = [result for result in through_dut if _cores(result) <= 1]
    more_cores = [result for result in through_dut if _cores(result) > 1]
    searches = [result for result in results if result["identity"]["method"] == "ndrpdr"]

    verdicts = [_ceiling(looped)]
    verdicts += [_frame_size(result, "from the TG to itself") for result in looped if result["status"] != LEFT_OUT]
    verdicts += [_frame_size(result, "through the DUT") for result in one_core]
    verdicts += [_several_cores(result, one_core) for result in more_cores]
    if not more_cores:
        verdicts.append(Verdict("several cores", NOT_CHECKED, "no test ran on more than one core", remedies.CORES))
    verdicts += [_latency(result) for result in searches]
    if not searches:
        verdicts.append(Verdict("latency", NOT_CHECKED, "no search ran", remedies.WHOLE_JOB))
    return verdicts + _left_out_by_the_plan(results)


def _left_out_by_the_plan(results: Sequence[Result]) -> list[Verdict]:
    """These have only a name and a reason. The ceiling's verdict speaks for a TG that has no loop."""
    unplanned = [result for result in results if result["status"] == LEFT_OUT and not result["identity"]["method"]]
    return [
        Verdict(f"other tests of {result['identity']['test']}", NOT_CHECKED, result["message"], remedies.LEFT_OUT)
        for result in unplanned
        if not result["message"].startswith(NO_LOOP)
    ]


def _without_figures(check: str, result: Result) -> Verdict | None:
    if result["status"] == LEFT_OUT:
        return Verdict(check, NOT_CHECKED, result["message"], remedies.LEFT_OUT, result)
    if is_failure(result):
        return Verdict(check, BAD, result["message"], remedies.for_failure(result), result)
    return None


def _ceiling(looped: Sequence[Result]) -> Verdict:
    """The smallest frame is the hardest for a generator."""
    smallest = [result for result in looped if result["identity"]["frame"] == "64"]
    if not smallest:
        return Verdict(CEILING, NOT_CHECKED, "the TG sent no 64 B frames to itself", remedies.LOOP)
    result = min(smallest, key=lambda each: each["status"] == LEFT_OUT)
    if verdict := _without_figures(CEILING, result):
        return verdict
    rate = _rate(result)
    # Many cards cannot fill their link with small frames, so this is not always line rate.
    reached = f"{rate_text(rate)}, {100 * rate / result['line_rate_pps']:.1f}% of what its ports can carry"
    if result["status"] == GENERATOR_LIMITED:
        finding = f"it reaches {reached}, and cannot measure a faster DUT"
        return Verdict(CEILING, LIMITED, finding, remedies.for_slow_generator(result), result)
    if result["status"] != AT_MAX_LOAD and _looks_like_a_bad_cable(looped):
        return Verdict(CEILING, BAD, f"it loses frames over its own cable, at {reached}", remedies.LOSSY_LOOP, result)
    if result["status"] != AT_MAX_LOAD:
        finding = f"it receives {reached}, and loses the rest of its small frames"
        return Verdict(CEILING, LIMITED, finding, remedies.OVERLOADED_LOOP, result)
    if result["max_load_pps"] < result["line_rate_pps"]:
        finding = f"it sends and receives {reached}, and was asked for no more"
        return Verdict(CEILING, LIMITED, finding, remedies.MAX_LOAD, result)
    return Verdict(CEILING, GOOD, f"it sends and receives {reached}", result=result)


def _looks_like_a_bad_cable(looped: Sequence[Result]) -> bool:
    """A bad cable loses frames of every size. A card that is overloaded loses small ones, and may not count them."""
    measured = [result for result in looped if has_figures(result)]
    return all(result["status"] == PASSED for result in measured)


def _frame_size(result: Result, way: str) -> Verdict:
    frame = result["identity"]["frame"]
    check = f"{'IMIX' if frame == 'imix' else frame + ' B'} frames {way}"
    if verdict := _without_figures(check, result):
        return verdict
    proof = result.get("frame_proof") or {}
    if not {"sent_size", "received_size"} <= set(proof.get("proved", ())):
        return Verdict(check, NOT_CHECKED, "frames came back, but of unknown size", remedies.BYTE_COUNTS, result)
    sizes = " and ".join(f"{each['received_bytes']:.4g} B" for each in proof["directions"])
    witness = "the byte counters" if proof["size_from"] == "counters" else "a capture"
    finding = f"they came back with {sizes} by {witness}, at {rate_text(_rate(result))}"
    return Verdict(check, GOOD, finding, result=result)


def _several_cores(result: Result, one_core: Sequence[Result]) -> Verdict:
    check = f"{_cores(result)} cores"
    if verdict := _without_figures(check, result):
        return verdict
    frames = [count for dut in result["duts"].values() for count in dut.get("workers") or ()]
    if not frames:
        return Verdict(check, NOT_CHECKED, "this DUT does not count frames for each worker", remedies.WORKERS, result)
    if idle := idle_workers(frames):  # The test has failed already if its card should have reached them.
        finding = f"{len(idle)} of {len(frames)} workers carried no traffic"
        return Verdict(check, LIMITED, finding, remedies.IDLE_WORKER, result)
    finding = f"each of {len(frames)} workers carried traffic, at {rate_text(_rate(result))} in all"
    # Only the DUT's own figures can be compared. The others are lower bounds.
    alike = [each for each in one_core if each["status"] == PASSED and _same_but_for_cores(each, result)]
    if result["status"] == PASSED and alike:
        gain = _rate(result) / _rate(alike[0])
        finding += f", which is {gain:.2f} times the rate of one core"
        if gain < LEAST_GAIN_OF_MORE_CORES:
            return Verdict(check, LIMITED, finding, remedies.NO_GAIN, result)
    return Verdict(check, GOOD, finding, result=result)


def _latency(result: Result) -> Verdict:
    if verdict := _without_figures("latency", result):
        return verdict
    if reason := result.get("latency_left_out"):
        return Verdict("latency", NOT_CHECKED, reason, remedies.LATENCY_LEFT_OUT, result)
    rows = result.get("latency")
    if not rows:
        return Verdict("latency", NOT_CHECKED, "no latency was measured", remedies.NO_LATENCY, result)
    for row in rows:
        if not row["received"] or row["received"] < LEAST_SHARE_OF_LATENCY_FRAMES * row["sent"]:
            finding = f"{row['received']} of {row['sent']} timed frames came back, at {row['percent']:g}% of PDR"
            return Verdict("latency", BAD, finding, remedies.LATENCY, result)
    medians = [row["us"]["p50"] for row in rows]
    if None in medians:
        return Verdict("latency", LIMITED, "it is beyond the generator's range", remedies.SLOW_PATH, result)
    return Verdict("latency", GOOD, f"the median is {min(medians):,.0f} to {max(medians):,.0f} us", result=result)


def _same_but_for_cores(one: Result, other: Result) -> bool:
    return all(one["identity"][key] == other["identity"][key] for key in ("dut", "nic", "driver", "test", "frame"))


def _cores(result: Result) -> int:
    return int(physical_cores(result["identity"]["cores"]).removesuffix("c") or 0)


def _rate(result: Result) -> float:
    return next(metric["value"] for metric in result["metrics"] if metric["unit"] == THROUGHPUT_UNIT)
