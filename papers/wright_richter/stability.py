"""Left open: stability among all populations.

The model on classes sees only symmetric populations, and section 3.1 warns that a point stable there may be unstable
among strings. A proof here runs in ball arithmetic. It shows that one fixed point lies in a tiny box, and bounds all
2^ℓ − 1 eigenvalues through the symmetry blocks of the derivative. The cases are the paper's bistable rates.
"""

import numpy as np

import gadyn as gd
from papers.judging import Page, dotted_level, every, holds, legend
from papers.wright_richter.setting import CASES, SCALED_RATES, plateau_ga


def run(page: Page) -> None:
    cases, rates = (CASES[:1], SCALED_RATES[2:3]) if page.quick else (CASES, SCALED_RATES[2:])
    caption = (
        "The largest eigenvalue in each symmetry block, at μℓ = 0.5. Block 0 is all that the model on classes sees."
    )
    rows = []
    for ax, (length, k) in zip(page.panels("spectra", caption), cases, strict=False):
        proved = {}
        for c in rates:
            points = gd.fixed_points(gd.UnitationModel(plateau_ga(length, k, c / length)))
            proofs = gd.certify_all(points)
            counts = f"{proofs.stable_count} stable and {proofs.unstable_count} unstable, proved"
            proved[f"μℓ = {c:g}"] = holds(proofs.stable_count >= 2, counts)
            for point, proof in zip(points, proofs, strict=True):
                radii = abs(point.eigenvalues[0]), point.spectral_radius
                rows.append(
                    (
                        length,
                        c,
                        point.mean_fitness,
                        *radii,
                        "stable" if proof.stable else "unstable",
                        f"{proof.radius:.0e}",
                    )
                )
            if c == 1 / 2:
                for spectrum, name, marker in zip(
                    map(gd.full_spectrum, points), ("centre", "saddle", "plateau"), "os^", strict=True
                ):
                    largest = [np.abs(spectrum.eigenvalues[spectrum.blocks == j]).max() for j in range(8)]
                    ax.plot(largest, marker=marker, markersize=4, linewidth=1.1, label=name)
        page.answer(f"At ℓ = {length}, k = {k}, are both attractors stable among all populations?", every(proved))
        dotted_level(ax, 1)
        ax.set(xlabel="symmetry block j", ylabel="largest modulus", title=f"ℓ = {length}, k = {k}")
        legend(ax)
    header = "ℓ", "μℓ", "mean fitness", "radius on classes", "radius on strings", "proved", "box"
    page.table("Spectral radii, and what is proved of each point:", header, rows)
