"""`graphcert theory`"""

from typing import TYPE_CHECKING

from graphcert._support.interrupts import finished
from graphcert._support.text import text_table
from graphcert.cli.options import RUN, Flag, Run
from graphcert.cli.progress import count_bar
from graphcert.cli.terminal import aligned, paragraphs, warn

if TYPE_CHECKING:
    from graphcert.theory import Report


LEGEND = (
    '"Holds" means that no instance which met the hypothesis failed; it is no proof. An undecided '
    "instance was too close to call, and counts for neither side. Theorem 1's hypothesis needs "
    "over 10⁷ nodes, so only the arithmetic of its proof is tested here. To test its conclusion, "
    "run graphcert reproduce theorem-1.\n"
    "For a statement's text, counterexample and correction, name it: graphcert theory lemma_4_1"
)
NEW_FAILURE = "A statement that was expected to hold has failed. Its counterexample is at the end."


def theory(*names: str, thorough: Flag = False, json: Flag = False, run: Run = RUN) -> int:
    """Search for counterexamples to the papers' statements. The errata do not fail the command.

    Args:
        names: The beginnings of statements' names, to search only those and show them in full.
        thorough: Try every root and set on larger graphs. It takes several minutes.
        json: Print one JSON object instead of text.
    """
    from graphcert.theory import search

    def work() -> "Report":
        with count_bar("Statements") as bar:
            return search(
                names, seed=run.seed, thorough=thorough, time_limit=run.time_limit, callback=bar
            )

    return finished(work, lambda report: _show(report, names, json))


def _show(report: "Report", names: tuple[str, ...], json: bool) -> int:
    """Print the report and return the exit status."""
    if not report.complete:
        warn("Note: The search was cut short, so it covers less than usual.")
    if json:
        print(report.to_json())
    elif names:
        print(*report, sep="\n\n")
    else:
        print(*_whole_report(report), sep="\n\n")
    return 0 if report.passed else 1


def _whole_report(report: "Report") -> list[object]:
    from graphcert.theory.errata import ERRATA, overview

    errata = [(str(erratum.number), erratum.grade, erratum.place) for erratum in ERRATA]
    return [
        paragraphs(overview() if report.passed else NEW_FAILURE),
        text_table([("Erratum", "Grade", "Place"), *errata]),
        report,
        aligned(report.coverage()),
        paragraphs(LEGEND),
        *(finding for finding in report if finding.unexpected),
    ]
