"""`graphcert verify`."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from graphcert._support.errors import InputError
from graphcert.cli.options import KNOWLEDGE, Flag, Knowledge
from graphcert.cli.reading import READING, Reading
from graphcert.cli.terminal import aligned, paragraphs, warn
from graphcert.files.write.output import strict_json


def verify(
    proof: Path,
    /,
    *,
    graph: Annotated[Path | None, Parameter(allow_leading_hyphen=True)] = None,
    nodes: Annotated[Path | None, Parameter(allow_leading_hyphen=True)] = None,
    value: str | None = None,
    json: Flag = False,
    knowledge: Knowledge = KNOWLEDGE,
    reading: Reading = READING,
) -> int:
    """Check a proof file, with no solver and no trust in floating point.

    The exit status is 0 if the proof holds, 1 if it fails, and 2 if the file is no proof. If any
    constraints are given, the proof must be under just those.

    Args:
        proof: A file that --proof saved.
        graph: A graph file that the proof must be about.
        nodes: A node table with the signal that a subgraph proof must be about.
        value: The signal's column in that table.
        json: Print one JSON object instead of text.
    """
    from graphcert.proofs.verify import verifier

    if (nodes is None) != (value is None):
        raise InputError("To compare the signal, give both --nodes FILE and --value COLUMN.")
    if knowledge.files and graph is None:
        raise InputError("To compare the constraints, give the --graph whose nodes they name.")
    given = None if graph is None else reading.graph(graph)
    for note in given.notes if given else ():
        warn(f"Note: {note}")
    signal = None if nodes is None or value is None else reading.table(nodes, given).numbers(value)
    known = {} if given is None else reading.known(given, knowledge)
    verdict = verifier.verify(proof, given, signal=signal, **known)
    if json:
        print(strict_json(verdict.to_dict()))
    else:
        print(aligned(verdict.facts()), paragraphs(verdict.explain()), sep="\n\n")
    return 0 if verdict.valid else 1
