"""Bounds on the best partition of small awkward instances, against brute force in rationals.

    python benchmarks/soak_cuts.py plain|general|pieces|limited [INSTANCES [FIRST_SEED]]

The first two try cuts and branching, and the others flows and the spectral bound, the last under
a limit on the clusters. All but "plain" have loops, directions, two modes, signs and constraints.
It exits with 1 if any bound is false, any "certified" is wrong, or any proof fails to verify.
"""

import sys
import traceback
from collections import Counter
from pathlib import Path

from timing import print_table

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))
import pieces
from best_partitions import general_trial, trial

COLUMNS = ["certified", "bounded", "not the optimum", "by cuts or cases", "branched"]
COLUMNS += ["with twins", "constrained", "limited clusters", "refused", "false"]
PIECES_COLUMNS = ["by flows", "spectral", "tight", "lowered", "refused", "false"]
PIECES_TRIALS = {"pieces": pieces.trial, "limited": pieces.limited_trial}


def outcome(run, seed):
    try:
        return run(seed)
    except Exception:
        print(seed, traceback.format_exc(limit=-2), file=sys.stderr, flush=True)
        return {"false"}


if __name__ == "__main__":
    run = {"plain": trial, "general": general_trial, **PIECES_TRIALS}[sys.argv[1]]
    count, first = map(int, [*sys.argv[2:], *[10_000, 0][len(sys.argv) - 2 :]])
    total = Counter(name for seed in range(first, first + count) for name in outcome(run, seed))
    columns = PIECES_COLUMNS if sys.argv[1] in PIECES_TRIALS else COLUMNS
    print_table(["Instances", *columns], [[count, *(total[name] for name in columns)]])
    sys.exit(total["false"] > 0)
