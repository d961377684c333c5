"""Telling loss that does not depend on the load from overload and from noise.

Overload ends at a lighter load, and noise loses another number of frames each time. A flow that the DUT always
drops, or a bad cable, does neither.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass

from ..generators.base import Counts, Request
from ..values import rate_text
from .failure import Fault, Kind, MeasurementError
from .meter import Meter

LOSSY_PASSES = 6
AGREEING_PASSES = 3
AGREEMENT = 1.1
FEW_FRAMES = 30  # Noise may well lose the same few frames twice.
SLOWEST_PPS = 200.0
LONG_PASS_S, LONGEST_PASS_S = 2.0, 60.0
SLIGHT_LOSS = 0.01
SPARE_FRAMES = 1.01


@dataclass(frozen=True)
class Pass:
    """A trial at a light load, which was to send so many frames."""

    load_pps: float
    counts: Counts

    @property
    def offered(self) -> int:
        return sum(self.counts.offered)

    @property
    def lost(self) -> int:
        """The frames that never came back. The generator's port drops corrupt ones, so its drops excuse nothing."""
        return max(0, self.offered - sum(self.counts.forwarded) - self.counts.late)

    @property
    def loss_ratio(self) -> float:
        return self.lost / max(1, self.offered)


def send_pass(meter: Meter, purpose: str, load: float, frames: float, first_only: bool = False) -> Pass:
    duration_s = max(0.01, math.ceil(1000 * SPARE_FRAMES * frames / load) / 1000)
    request = Request(load, duration_s, meter.pacing.patient_wait_s, first_only=first_only)
    meter.aside(purpose, request, rests=False)
    return Pass(load, meter.last_counts)


def lighter(last: Pass) -> float:
    """Return a load well under what the last pass got through. A long pass is slowed less, to save time."""
    if last.counts.actual_s > LONG_PASS_S:
        return last.load_pps * max(0.4, 0.7 * (1 - last.loss_ratio))
    share = max(1 / 8, min(0.5, 0.7 * (1 - last.loss_ratio)))
    return max(share * last.load_pps, min(SLOWEST_PPS, last.load_pps))


def prove_lossless(meter: Meter, load: float, frames: int, earlier: Sequence[Pass] = (), whole: bool = True) -> bool:
    """Send so many frames in a row, ever more slowly, until none is lost. Raise if the loss stays.

    Unless `whole`, a pass counts though the generator sent too few.
    Return False if neither could be shown in a reasonable time.
    """
    passes = list(earlier) or [send_pass(meter, "proof", load, frames)]
    while True:
        last = passes[-1]
        clean = _clean_frames(passes, meter.generator.resumes_flows)
        if clean >= (frames if whole else 1):
            return True
        lossy = _last_lossy(passes)
        if _agree(lossy[-AGREEING_PASSES:], AGREEING_PASSES) or _never_clean(lossy, meter.pacing.min_load_pps):
            raise MeasurementError(_fault(meter, lossy))
        load = lighter(last) if last.lost or not meter.generator.resumes_flows else last.load_pps
        if len(passes) >= len(earlier) + LOSSY_PASSES + 2 or _is_not_worth_another(lossy, frames / load):
            return False
        passes.append(send_pass(meter, "proof", load, frames - clean if meter.generator.resumes_flows else frames))


def _clean_frames(passes: Sequence[Pass], resumes_flows: bool) -> int:
    """Count the latest frames in a row that all came back."""
    clean = 0
    for each in reversed(passes if resumes_flows else passes[-1:]):
        if each.lost:
            break
        clean += each.offered
    return clean


def _last_lossy(passes: Sequence[Pass]) -> Sequence[Pass]:
    clean = [index for index, each in enumerate(passes) if not each.lost]
    return passes[clean[-1] + 1 :] if clean else passes


def _agree(passes: Sequence[Pass], needed: int) -> bool:
    """Say whether passes at clearly different loads lost the same share, and forwarded the same share."""
    if len(passes) < needed or passes[-1].load_pps > 0.75 ** (needed - 1) * passes[0].load_pps:
        return False
    if min(each.lost for each in passes) < FEW_FRAMES and passes[-1].counts.actual_s <= LONG_PASS_S:
        return False
    one_frame = 1 / max(1, min(each.offered for each in passes))
    lost = [each.loss_ratio for each in passes]
    kept = [1 - ratio for ratio in lost]
    return all(max(shares) <= AGREEMENT * min(shares) + one_frame for shares in (lost, kept))


def _never_clean(lossy: Sequence[Pass], min_load: float) -> bool:
    """Say whether many passes in a row lost frames, down to a load that noise does not explain."""
    return len(lossy) >= LOSSY_PASSES and lossy[-1].load_pps <= max(min_load, lossy[0].load_pps / 16)


def _is_not_worth_another(lossy: Sequence[Pass], next_s: float) -> bool:
    """Long passes go on only while they may end in a verdict."""
    if next_s <= LONG_PASS_S or (len(lossy) > 1 and _agree(lossy[-2:], 2)):
        return False
    if not lossy or lossy[-1].loss_ratio < SLIGHT_LOSS:
        return next_s > LONGEST_PASS_S or (len(lossy) > 1 and lossy[0].counts.actual_s > LONG_PASS_S / 2)
    return False


def _fault(meter: Meter, lossy: Sequence[Pass]) -> Fault:
    first, last = lossy[0], lossy[-1]
    lost = [offered - forwarded for offered, forwarded in zip(last.counts.offered, last.counts.forwarded)]
    direction = lost.index(max(lost))
    text = (
        f"frames are lost whatever the load: {100 * first.loss_ratio:.3g}% at {rate_text(first.load_pps)},"
        f" and at {rate_text(last.load_pps)} still {lost[direction]:,} of {last.counts.offered[direction]:,}"
    )
    text += meter.where(direction)
    if last.counts.tg_dropped:
        text += f"; the generator's own ports dropped {last.counts.tg_dropped:,}, so check the cables and the MTU"
    return Fault(Kind.STEADY_LOSS, text, direction if meter.generator.ports else None)
