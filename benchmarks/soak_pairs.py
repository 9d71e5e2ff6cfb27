"""Program (2) with pair weights and constraints, against CVXPY, brute force and the verifier.

    python benchmarks/soak_pairs.py [INSTANCES [FIRST_SEED]]

It exits with 1 if any check fails.
"""

import sys
import traceback
from collections import Counter
from pathlib import Path

from timing import print_table

sys.path.append(str(Path(__file__).resolve().parents[1] / "tests"))
from weighted_pairs import check_clusters, check_solution, random_case


def trial(seed):
    case = random_case(seed)
    try:
        solution, (result, best) = check_solution(case), check_clusters(case)
    except Exception:
        print(f"Seed {seed}: {traceback.format_exc(-2)}", file=sys.stderr)
        return ["false"]
    found = best is not None and result.value <= best * (1 + 1e-12)
    return [
        solution.status,
        result.status,
        *["brute force"] * (best is not None),
        *["best"] * int(found),
    ]


if __name__ == "__main__":
    count, first = map(int, [*sys.argv[1:], *[2000, 10_000][len(sys.argv) - 1 :]])
    totals = Counter(name for seed in range(first, first + count) for name in trial(seed))
    columns = ["optimal", "certified", "bounded", "brute force", "best", "false"]
    print_table(["Instances", *columns], [[count, *(totals[name] for name in columns)]])
    sys.exit(totals["false"] > 0)
