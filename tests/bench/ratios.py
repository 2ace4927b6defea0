"""Prints each case's figure over the peer's, and then what they come to."""

import statistics

BEHIND = 1.25


class Ratios:
    def __init__(self, unit: str, factor: float) -> None:
        self.factor = factor
        self.all: dict[str, float] = {}
        print(f"{'':72} ratio  opkiln / ONNX Runtime, {unit}")

    def add(self, label: str, ours: float, theirs: float | None) -> None:
        if theirs is None:
            print(f"{label:72}     -  {ours * self.factor:.1f}", flush=True)
            return
        self.all[label] = ours / theirs
        print(
            f"{label:72} {ours / theirs:5.2f}  {ours * self.factor:.1f} / {theirs * self.factor:.1f}",
            flush=True,
        )

    def summarize(self) -> None:
        behind = sorted((it for it in self.all if self.all[it] > BEHIND), key=lambda it: -self.all[it])
        mean = statistics.geometric_mean(self.all.values())
        print(f"\n{len(self.all)} cases: mean {mean:.2f}, and {len(behind)} over {BEHIND}")
        for label in behind[:10]:
            print(f"{self.all[label]:6.2f}  {label}")
