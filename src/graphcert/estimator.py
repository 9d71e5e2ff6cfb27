"""`cluster` as a scikit-learn estimator."""

from typing import Any, Literal, Self

import numpy as np

from graphcert._support.extras import require_extra
from graphcert.graph_input import as_graph
from graphcert.graphs.align import NodeValues
from graphcert.problems.node_input import Pairs
from graphcert.problems.partition import Model
from graphcert.workflows.clustering.cluster import cluster

require_extra("sklearn", "sklearn", "GraphClustering")

from sklearn.base import BaseEstimator, ClusterMixin  # noqa: E402
from sklearn.utils import check_random_state  # noqa: E402
from sklearn.utils.validation import validate_data  # noqa: E402


class GraphClustering(ClusterMixin, BaseEstimator):  # type: ignore[misc]
    """Cluster the rows of a precomputed adjacency matrix, and prove how good the clusters are.

    Args:
        n_clusters: The number of clusters, or None to let the graph decide.
        program: "auto", "nuclear" or "psd", as for `graphcert.cluster`.
        model: "modularity", "planted" or "correlation", or None to let the graph decide. A matrix
            with negative entries gets "correlation".
        resolution: Higher gives smaller clusters; None lets the graph decide.
        threshold: For "correlation": the entry above which a pair gains by sharing a cluster.
        directed: Whether an asymmetric matrix is a directed graph. If not, it is made symmetric.
        weight_cap: Heavier edges count as this much; None caps only very skewed weights.
        bound: If False, only a quick search is run and nothing is proved.
        time_limit: Seconds after which to keep the best labels and bound so far.
        random_state: An integer seed or a `RandomState`. None is the seed 0, and leaves NumPy's
            global state alone.

    Attributes:
        labels_: The cluster of each row, from 0 by falling size; −1 is an outlier.
        n_clusters_: How many clusters were found.
        status_: "certified", "bounded", "unproved" or "unstructured".
        result_: The whole `ClusterResult`.
    """

    def __init__(
        self,
        n_clusters: int | None = None,
        *,
        program: Literal["auto", "psd", "nuclear"] = "auto",
        model: Model | None = None,
        resolution: float | None = None,
        threshold: float | None = None,
        directed: bool = False,
        weight_cap: float | None = None,
        bound: bool = True,
        time_limit: float | None = None,
        random_state: Any = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.program = program
        self.model = model
        self.resolution = resolution
        self.threshold = threshold
        self.directed = directed
        self.weight_cap = weight_cap
        self.bound = bound
        self.time_limit = time_limit
        self.random_state = random_state

    def fit(
        self,
        X: Any,
        y: object = None,
        *,
        must_link: Pairs = None,
        cannot_link: Pairs = None,
        fixed: NodeValues = None,
        start: NodeValues = None,
    ) -> Self:
        """Cluster the n×n matrix X, dense or sparse.

        An asymmetric X, such as `KNeighborsTransformer(mode="connectivity")` gives, is made
        symmetric unless `directed`, and `result_.notes` says so. `y` is ignored. The other
        arguments are those of `graphcert.cluster`, with the numbers of the rows as nodes.
        """
        matrix = validate_data(self, X, accept_sparse="csr", dtype=np.float64)
        seed = self.random_state or 0
        if not isinstance(seed, int | np.integer):
            seed = check_random_state(seed).randint(2**31 - 1)
        self.result_ = cluster(
            as_graph(matrix, directed=bool(self.directed), two_mode=False),
            n_clusters=self.n_clusters,
            program=self.program,
            model=self.model,
            resolution=self.resolution,
            threshold=self.threshold,
            must_link=must_link,
            cannot_link=cannot_link,
            fixed=fixed,
            start=start,
            weight_cap=self.weight_cap,
            bound=self.bound,
            seed=int(seed),
            time_limit=self.time_limit,
        )
        self.labels_ = self.result_.clusters.labels.copy()
        self.n_clusters_ = self.result_.n_clusters
        self.status_ = self.result_.status
        return self

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = tags.input_tags.sparse = True
        return tags
