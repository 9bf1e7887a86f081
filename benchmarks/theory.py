"""The guarantees against seeded measurements."""

import numpy as np

from handover_tui.harness import bern, cell, sep
from handover_tui.record.blocks import IN_BYTES
from handover_tui.stats.fitting import curve
from handover_tui.stats.model import GaussianInput

DATA_SETS = 200


def row(what: str, theory: str, measured: str) -> None:
    print(f"| {what} | {theory} | {measured} |")


def gaussian_bounds() -> None:
    X = [[1, 0], [0, 1], [1, 1], [2, -1], [-1, 0.5]]
    given = GaussianInput(X=X, y=[1, -0.5, 0.75, 2.25, -1], Lx=0.5**0.5, q_G=0.25, q_b=0.5)
    (point,) = (point for point in curve(given, [], 0.25, IN_BYTES) if point.level == 0.25)
    row("`gauss-d2-n5`: KL, worst input", f"≤ {point.bound:.4f}", f"{point.measured:.2e}")
    shares = []
    for seed in range(DATA_SETS):
        random = np.random.default_rng(seed)
        rows = random.standard_normal((random.integers(1, 100), random.integers(1, 9)))
        y = rows @ random.standard_normal(rows.shape[1]) + random.standard_normal(len(rows))
        _, *rounded = curve(GaussianInput(X=rows, y=y), [], None, IN_BYTES)
        shares += [each.measured / each.bound for each in rounded]
    spread = f"at most {max(shares):.2g}, median {np.median(shares):.0e}"
    row(f"Gaussian KL ÷ bound, {len(shares):,} blocks", "≤ 1", spread)


def cell_rates() -> None:
    for d, grids in ((1, (8, 16, 32, 64)), (2, (4, 8, 12, 16))):
        sizes = [m ** (2 + d) for m in grids]
        found = [cell(d=d, n=n, bits=10**7, episodes=16)[-1] for n in sizes]
        errors, bound = [each["measured_ise"] for each in found], found[-1]["theorem_5_7_bound"]
        row(f"Cell error, d = {d}, n = {sizes[-1]:,}", f"≤ {bound:.2e}", f"{errors[-1]:.2e}")
        slope = np.polyfit(np.log(sizes), np.log(errors), 1)[0]
        row(f"Its log-log slope, from n = {sizes[0]}", f"{-2 / (2 + d):.2f}", f"{slope:.2f}")


def floors() -> None:
    for what, found, floor, measured in (
        ("`bern`: loss in bits, m = 16, B = 4", bern()[1], "floor_bits", "measured_bits"),
        ("`sep`: regret, N = 64, 2 bits", sep()["rows"][1], "floor", "measured_regret"),
    ):
        half = found["ci95"][1] - found[measured]
        row(what, f"≥ {found[floor]:.2f}", f"{found[measured]:.3f} ± {half:.3f}")


if __name__ == "__main__":
    gaussian_bounds()
    cell_rates()
    floors()
