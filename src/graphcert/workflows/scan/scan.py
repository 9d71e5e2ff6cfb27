"""`scan`: find connected hotspots and test them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from graphcert._support.arrays import Floats, Ints, frozen
from graphcert._support.blas import one_blas_thread
from graphcert._support.deadline import Deadline
from graphcert._support.errors import InputError
from graphcert._support.interrupts import finished
from graphcert._support.parallel import CountCallback
from graphcert._support.validation import valid_seed, whole
from graphcert.graphs.align import NodeValues
from graphcert.graphs.graph import Graph, GraphLike
from graphcert.graphs.places import places_apart_from
from graphcert.graphs.reader_names import reader_names
from graphcert.scan_statistic.detection import Detection, Detections, Search
from graphcert.scan_statistic.dispersion import can_be_overdispersed
from graphcert.scan_statistic.inference import null_statistics, p_value
from graphcert.scan_statistic.inputs import Data, read_data
from graphcert.scan_statistic.models import NullModel
from graphcert.scan_statistic.preparation import prepare
from graphcert.workflows.scan.result import LEVEL, Hotspot, ScanResult, Variation
from graphcert.workflows.scan.tables import read_inputs

if TYPE_CHECKING:
    from graphcert.scan_statistic.certificate import Certificate


@one_blas_thread
def scan(
    graph: GraphLike,
    table: Any = None,
    *,
    cases: NodeValues = None,
    population: NodeValues = None,
    expected: NodeValues = None,
    controls: NodeValues = None,
    values: NodeValues = None,
    variance: NodeValues = None,
    strata: str | Sequence[str] | None = None,
    population_table: Any = None,
    node: str | None = None,
    labels: NodeValues = None,
    model: Literal["poisson", "bernoulli", "gaussian"] | None = None,
    direction: Literal["high", "low", "both"] = "high",
    dispersion: float | Literal["auto"] = "auto",
    replicates: int = 999,
    max_share: float = 0.5,
    max_nodes: int | None = None,
    max_clusters: int = 10,
    candidates: Literal["trees", "sdp", "growth"] = "trees",
    seed: int = 0,
    workers: int | None = None,
    time_limit: float | None = None,
    callback: CountCallback | None = None,
) -> ScanResult:
    """Find connected clusters of high or low rates, with Monte Carlo p-values.

    Each column is the name of a node attribute or of a column of `table`, an array in the order of
    the nodes, or a dict or series keyed by node. A blank (NaN, None or no entry) is unknown.

    Args:
        graph: A graph or a map, in any form that `as_graph` takes. Its shapes, or coordinates such
            as x and y among its attributes or in `table`, tell which sets are circles.
        table: A data frame or a file's path, with one row for each node or, with `strata`, several.
        cases: Counts. With `population` or `expected` they are Poisson. With `controls`, or alone
            as 0/1 alarms, they are Bernoulli.
        values: Measurements, taken as Gaussian, or as alarms if they are all 0 or 1. Rates and
            means need their `population` or their `variance` too.
        strata: The columns, such as age and sex, to adjust for by indirect standardisation. An
            empty list adds up the rows of each node.
        population_table: A second table, which holds the population. A node or stratum that
            `table` then lacks has no cases, and without `cases` each row of `table` is one case.
        node: The tables' column of node names, if it cannot be told.
        labels: Names for readers. By default an attribute such as "name", or the nodes' own.
        model: Overrides the choice of model; "bernoulli" takes `population` as the trials.
        dispersion: The variance of counts over the classical variance. By default it is estimated
            outside the clusters; 1 gives the classical test.
        replicates: Maps drawn under the null hypothesis. With 0 there are no p-values.
        max_share: The largest share of the population that a cluster may have.
        max_nodes: The most nodes that it may have.
        candidates: The sets that the test averages over. "trees" are circles and random trees,
            fixed before the data is seen. "sdp" solves the connected subgraph SDP at every root of
            every map, and "growth" puts a simple rule in its place.
        seed: The seed of the replicates. The statistics and the outlines do not depend on it.
        workers: By default all cores, or what `joblib.parallel_config` names, such as Dask.
        time_limit: Seconds. After it the p-values rest on the replicates so far.
        callback: Called with the number of replicates done and the number in all.
    """
    deadline, seed = Deadline(time_limit), valid_seed(seed)
    replicates = whole(replicates, "The number of replicates", least=0)
    max_clusters = whole(max_clusters, "max_clusters", least=1)
    if strata and model not in (None, "poisson"):
        raise InputError(f"Strata give expected counts for the Poisson model, not for {model!r}.")
    columns = {"cases": cases, "population": population, "expected": expected}
    columns |= {"controls": controls, "values": values, "variance": variance}
    inputs = read_inputs(graph, columns, table, population_table, node, strata, labels)
    data = read_data(inputs.graph, inputs.columns, model, inputs.population)
    names = reader_names(data.graph, labels)
    search, rows = prepare(
        data.graph,
        data.model,
        population=data.sizes,
        points=places_apart_from(data.graph, data.observed),
        direction=direction,
        dispersion=dispersion,
        max_share=max_share,
        max_nodes=max_nodes,
        family=candidates,
    )
    # One more than is listed tells whether the list is complete.
    searching = deadline.share(0.5)
    found = search.detections(max_clusters + 1 if replicates else max_clusters, searching)
    clusters = [search.with_peaks(each, max_clusters, searching) for each in found.clusters]
    found = Detections(clusters, found.dispersion, searching.cut_short)
    summary = _Summary(data, search, rows, names, found, max_clusters, replicates, deadline)
    return finished(
        lambda: null_statistics(
            search.sides(),
            replicates,
            seed=seed,
            workers=workers,
            deadline=deadline,
            callback=callback,
        ),
        partial(summary.result, direction=direction, candidates=candidates, seed=seed),
    )


@dataclass(frozen=True, eq=False)
class _Summary:
    """All that the result is made from, but for the replicates.

    Sums are taken in structural order, so that they round alike however the nodes were listed.
    """

    data: Data
    search: Search
    rows: Ints
    names: tuple[str, ...]
    found: Detections
    max_clusters: int
    replicates: int
    deadline: Deadline

    @cached_property
    def _model(self) -> NullModel:
        return self.data.model.reordered(self.rows)

    @cached_property
    def _expected(self) -> Floats:
        exposure = self.data.model.exposure
        units = 1.0 if self._model.name == "gaussian" else exposure
        return frozen(np.where(exposure > 0, self._model.rate * units, np.nan))

    def result(self, null: Floats, **settings: Any) -> ScanResult:
        listed = self.found.clusters[: self.max_clusters]
        weights = np.max([each.outline.inclusion for each in listed], axis=0)
        rest = [p_value(each.statistic, null) for each in self.found.clusters[len(listed) :]]
        more = any(p is not None and p <= LEVEL for p in rest)
        notes = [*self.data.graph.notes, *self.data.notes]
        if more:
            notes.append(
                f"The list stops at {len(listed)}, but more clusters are significant. "
                "--max-clusters (in Python, max_clusters=) lists more."
            )
        if self.found.cut_short:
            notes.append(
                "The time limit ended the search for further clusters and peaks. Clusters that "
                "were not found may have inflated the dispersion."
            )
        if len(null) < self.replicates:
            notes.append(f"Stopped after {len(null):,} of {self.replicates:,} replicates.")
        return ScanResult(
            graph=self.data.graph,
            labels=self.names,
            model=self._model.name,
            null_hypothesis=self._null_hypothesis(),
            variation=self._variation(),
            clusters=tuple(self._hotspot(each, null) for each in listed),
            has_more_clusters=more,
            null_statistics=frozen(null),
            observed=frozen(np.where(np.isnan(self._expected), np.nan, self.data.observed)),
            expected=self._expected,
            population=self.data.population,
            weights=frozen(weights[np.argsort(self.rows)]),
            notes=tuple(notes),
            **settings,
        )

    def _variation(self) -> Variation | None:
        if self.search.phi == 1 or not can_be_overdispersed(self._model):
            return None
        theta = self.found.dispersion
        mean = float(theta.factors(self._model)[self._model.exposure > 0].mean())
        return Variation(mean, theta.phi, theta.tau, self.search.phi is None)

    def _null_hypothesis(self) -> str:
        if self._variation() is None:
            return self._model.null
        return "each node's count varies about its expected count independently of its neighbours'"

    def _hotspot(self, detection: Detection, null: Floats) -> Hotspot:
        (members, inclusion), graph = detection.outline, self.data.graph
        positions = frozen(self.rows[members][np.argsort(-inclusion[members], kind="stable")])
        fitted = replace(self.search.unranked or self.search.model, sign=detection.sign)
        risk, llr = fitted.report(*(float(x @ members) for x in (fitted.observed, fitted.exposure)))
        people = self.data.population
        population = None if people is None else float(people[positions].sum())
        observed = float(self.data.observed[positions].sum())
        rate = float(self._model.observed @ members / (self._model.exposure @ members))
        if self._model.name == "poisson":
            rate = observed / population if population else np.nan
        plain = replace(self.data.model, sign=detection.sign)
        weights = inclusion[np.argsort(self.rows)]
        return Hotspot(
            nodes=tuple(graph.nodes[i] for i in positions.tolist()),
            labels=tuple(self.names[i] for i in positions.tolist()),
            direction="high" if detection.sign > 0 else "low",
            population=population,
            observed=observed,
            expected=float(np.nansum(self._expected[positions])),
            rate=None if np.isnan(rate) else rate,
            relative_risk=risk,
            llr=llr,
            statistic=detection.statistic,
            p_value=p_value(detection.statistic, null),
            classical_p_value=p_value(detection.classical_statistic, null),
            peaks=tuple(self._hotspot(peak, null) for peak in detection.peaks),
            positions=positions,
            _certify=partial(_certify, graph, plain, weights, positions, self.deadline.time_limit),
        )


def _certify(
    graph: Graph, data: NullModel, inclusion: Floats, positions: Ints, seconds: float | None
) -> "Certificate":
    # Imported here, so that only those who ask for a certificate load the solver.
    from graphcert.scan_statistic.certificate import certify

    return certify(graph, data.residuals(data.observed), inclusion, positions, seconds)
