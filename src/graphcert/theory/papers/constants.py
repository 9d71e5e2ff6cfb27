"""Chen, Sanghavi and Xu: Lemmas 3.3 and 3.4 and Proposition 2's proof, as arithmetic in n, K, p, q.

The statements are printed, but the weights and the hypothesis that they refer to are in the main
paper, and are reconstructed here from the way that the proofs use them.
"""

from math import sqrt

from graphcert.theory.claims import Claim, assume, at_most, both, within
from graphcert.theory.declaring import statement
from graphcert.theory.instances.models import Regime


@statement(Regime, "printed")
def lemma_3_3_epsilon(case: Regime) -> Claim:
    """Part 1: ε ≤ 1/4."""
    assume(case.hypothesis)
    return within(case.epsilon, 1 / 4)


@statement(Regime, "printed")
def lemma_3_3_magnitude(case: Regime) -> Claim:
    """Part 2: no entry of W₁ or W₂ exceeds 1/(16 log²n)."""
    assume(case.hypothesis)
    return within(max(case.magnitudes), 1 / (16 * case.log_n**2))


@statement(Regime, "printed", known_false=True)
def lemma_3_3_magnitude_step(case: Regime) -> Claim:
    """Its proof: 2c_Ac/p ≤ max{√(1/(max{p, 1 − p} n log n))/8, 2c_A}, printed as an equation."""
    assume(case.hypothesis)
    (c_A, c_Ac), p = case.weights, case.p
    return within(2 * c_Ac / p, max(sqrt(1 / (max(p, 1 - p) * case.n * case.log_n)) / 8, 2 * c_A))


@statement(Regime, "printed")
def lemma_3_3_variance_w1(case: Regime) -> Claim:
    """Part 3: the entries of W₁ have variance at most 1/(256 n log n)."""
    assume(case.hypothesis)
    return within(case.variances[0], 1 / (256 * case.n * case.log_n))


@statement(Regime, "printed", known_false=True)
def lemma_3_3_variance_w2(case: Regime) -> Claim:
    """Part 3: so have those of W₂. (The proof drops their factor 1 + ε.)"""
    assume(case.hypothesis)
    return within(case.variances[1], 1 / (256 * case.n * case.log_n))


@statement(Regime, "ours")
def lemma_3_3_variance_w2_repaired(case: Regime) -> Claim:
    """They have variance at most (9/8)²/(256 n log n), as the hypothesis gives ε ≤ 1/8."""
    assume(case.hypothesis)
    return within(case.variances[1], (9 / 8) ** 2 / (256 * case.n * case.log_n))


@statement(Regime, "printed")
def lemma_3_4_first(case: Regime) -> Claim:
    """(1 + ε) c_Ac (1 − p)/p ≤ (1 − 2ε) c_A."""
    assume(case.hypothesis)
    (c_A, c_Ac), p, epsilon = case.weights, case.p, case.epsilon
    return within((1 + epsilon) * c_Ac * (1 - p) / p, (1 - 2 * epsilon) * c_A)


@statement(Regime, "printed")
def lemma_3_4_second(case: Regime) -> Claim:
    """(1 + ε) c_A q/(1 − q) ≤ (1 − ε) c_Ac."""
    assume(case.hypothesis)
    (c_A, c_Ac), q, epsilon = case.weights, case.q, case.epsilon
    return within((1 + epsilon) * c_A * q / (1 - q), (1 - epsilon) * c_Ac)


@statement(Regime, "printed", known_false=True)
def lemma_3_4_cases(case: Regime) -> Claim:
    """Its proof's cases, q/(1 − q) ≤ log⁴n/n, p/(1 − p) ≥ 1, and both, leave nothing out."""
    assume(case.hypothesis)
    return at_most(1 - case.p, case.p) or within(case.q / (1 - case.q), case.log_n**4 / case.n)


@statement(Regime, "reconstructed", known_false=True)
def lemma_3_4_case_1_step(case: Regime) -> Claim:
    """Its first case, with the c_Ac that it needs for c_A: 1/(32 √(n log n)) ≤ (1 − 2ε) c_Ac."""
    assume(case.hypothesis)
    assume(within(case.q / (1 - case.q), case.log_n**4 / case.n))
    return within(case.unit / 2, (1 - 2 * case.epsilon) * case.weights.c_non_edge)


@statement(Regime, "printed", known_false=True)
def lemma_3_4_case_2_step(case: Regime) -> Claim:
    """Its second case: if p ≥ 1/2, then 4 log²n √n/K ≤ 1/8."""
    assume(case.hypothesis)
    assume(2 * case.p >= 1)
    return within(4 * case.log_n**2 * sqrt(case.n) / case.K, 1 / 8)


@statement(Regime, "printed")
def lemma_3_4_double_star(case: Regime) -> Claim:
    """(**): (1 + 2ε) √(q/(1 − q)) ≤ (1 − 2ε) √(p/(1 − p))."""
    assume(case.hypothesis)
    p, q, epsilon = case.p, case.q, case.epsilon
    return within((1 + 2 * epsilon) * sqrt(q * (1 - p)), (1 - 2 * epsilon) * sqrt(p * (1 - q)))


@statement(Regime, "ours")
def proposition_2_step_1(case: Regime) -> Claim:
    """Lemma A.1 on each triangle of W₁ and W₂, plus their fixed diagonals, gives ‖W‖ ≤ 1."""
    assume(case.hypothesis)
    n, log_n = case.n, case.log_n
    norms = (
        2 * 6 * max(sqrt(variance * n * log_n), B * log_n**2) + B
        for B, variance in zip(case.magnitudes, case.variances, strict=True)
    )
    return within(sum(norms), 1)


@statement(Regime, "printed", known_false=True)
def proposition_2_step_2_chain(case: Regime) -> Claim:
    """Step (2): max{1/(16 log n), √(K log n/n)/16}/K ≤ max{1/(16K log²n), √(log n/(Kn))/16}."""
    assume(case.hypothesis)
    n, K, log_n = case.n, case.K, case.log_n
    # The second terms of the two maxima are equal, so only the first is in question.
    return within(1 / (16 * K * log_n), max(1 / (16 * K * log_n**2), sqrt(log_n / (K * n)) / 16))


@statement(Regime, "reconstructed", known_false=True)
def proposition_2_step_2_large_n(case: Regime) -> Claim:
    """Step (2), c₃ = 1: the hypothesis makes n so large that √(log n/(Kn))/16 ≤ log n/(96K)."""
    assume(case.hypothesis)
    return within(sqrt(case.log_n / (case.K * case.n)) / 16, case.log_n / (96 * case.K))


@statement(Regime, "printed")
def proposition_2_step_2_weights(case: Regime) -> Claim:
    """Step (2): log n/(16K) ≤ (ε/2) min{c_A, c_Ac}."""
    assume(case.hypothesis)
    return within(case.log_n / (16 * case.K), case.epsilon / 2 * min(case.weights))


@statement(Regime, "ours")
def proposition_2_step_2(case: Regime) -> Claim:
    """Lemma B.1 at n² on each of the 2n² means gives ‖P_T(W)‖_∞ ≤ (ε/2) min{c_A, c_Ac}."""
    assume(case.hypothesis)
    K, log_n2 = case.K, 2 * case.log_n
    means = (
        (4 * max(sqrt(variance * K * log_n2), B * log_n2) + B) / K
        for B, variance in zip(case.magnitudes, case.variances, strict=True)
    )
    return within(3 * sum(means), case.epsilon / 2 * min(case.weights))


@statement(Regime, "printed")
def proposition_2_step_4(case: Regime) -> Claim:
    """Step (4): 1/(pK) ≤ ε c_A, and so 1/(pK) + (1 + ε) c_Ac (1 − p)/p ≤ (1 − ε) c_A."""
    assume(case.hypothesis)
    (c_A, c_Ac), p, K, epsilon = case.weights, case.p, case.K, case.epsilon
    entry = 1 / (p * K) + (1 + epsilon) * c_Ac * (1 - p) / p
    return both(within(1 / (p * K), epsilon * c_A), within(entry, (1 - epsilon) * c_A))
