"""Chen, Sanghavi and Xu: Lemmas A.1 and B.1, by frequency and by Bernstein's tail.

Lemma B.1 leaves its constants open, and no experiment can test that some exist. Ours are c₀ = 4 and
c₁ = c₂ = 2. Lemma A.1's bound exceeds nB up to n ≈ 150, and beyond that confirming 1 − 2/n² takes
over 10⁵ matrices, so the arithmetic of its proof is the sharper test.
"""

from math import log, sqrt

from graphcert.theory.claims import Claim, with_probability, within
from graphcert.theory.declaring import statement
from graphcert.theory.instances.models import Noise


def _bernstein(t: float, variance: float, B: float) -> float:
    """The x in the tail bound e⁻ˣ at t, for a sum of this variance with centred terms up to B."""
    return t**2 / 2 / (variance + B * t / 3)


@statement(Noise, "printed")
def lemma_a_1(case: Noise) -> Claim:
    """‖A‖ ≤ 6 max{σ √(n log n), B log²n} with probability at least 1 − 2/n²."""
    n = case.n
    bound = 6 * max(case.sigma * sqrt(n * log(n)), case.B * log(n) ** 2)
    return with_probability(case.norms() <= bound, 1 - 2 / n**2)


@statement(Noise, "printed")
def lemma_a_1_tail(case: Noise) -> Claim:
    """Its proof: the matrix Bernstein tail 2n e⁻ˣ there is at most 2/n², for the sides n and N."""

    def tail_is_small(n: int) -> Claim:
        t = 6 * max(case.sigma * sqrt(n * log(n)), case.B * log(n) ** 2)
        return within(3 * log(n), _bernstein(t, n * case.sigma**2, case.B))

    return tail_is_small(case.n) and tail_is_small(max(case.N, 2))


@statement(Noise, "reconstructed")
def lemma_b_1(case: Noise) -> Claim:
    """|Σ Y_i − E Σ Y_i| ≤ 4 max{σ √(N log n), B log n} with probability at least 1 − 2/n²."""
    n = case.n
    bound = 4 * max(case.sigma * sqrt(case.N * log(n)), case.B * log(n))
    return with_probability(abs(case.sums()) <= bound, 1 - 2 / n**2)


@statement(Noise, "ours")
def lemma_b_1_tail(case: Noise) -> Claim:
    """Those constants follow from Bernstein's tail 2e⁻ˣ, although |Y_i − E Y_i| may reach 2B."""
    n = case.n
    t = 4 * max(case.sigma * sqrt(case.N * log(n)), case.B * log(n))
    return within(2 * log(n), _bernstein(t, case.N * case.sigma**2, 2 * case.B))
