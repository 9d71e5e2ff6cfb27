"""The maps, cluster shapes and kinds of noise on which the scan is tuned and measured."""

from dataclasses import replace
from functools import cached_property

import numpy as np
import polars as pl
from circular_scan import CircularScan
from scipy.optimize import brentq
from scipy.sparse import csgraph
from scipy.special import xlogy
from timing import DATA

import graphcert as gc
from graphcert.graphs.graph import Graph

FOLDER = DATA / "hotspots"
COUNTIES = "us_county_vehicle_deaths"
# A planted cluster has this log likelihood ratio on average, as in the published benchmark.
STRENGTH = 14.5


def with_coordinates(graph, coordinates):
    return replace(graph, attributes=dict(zip("xy", map(tuple, coordinates.T), strict=True)))


class Study:
    """A graph with its coordinates and population, and a total of cases to deal out.

    `graph` has the coordinates as attributes, and `bare` has none.
    """

    def __init__(self, graph, coordinates, population, cases):
        self.coordinates, self.cases = np.asarray(coordinates, float), cases
        self.bare = Graph(graph.adjacency, graph.nodes)
        self.graph = with_coordinates(self.bare, self.coordinates)
        self.population = np.asarray(population, float)
        self.shares = self.population / self.population.sum()
        self.circles = CircularScan(coordinates, self.population)

    @cached_property
    def hops(self):
        return csgraph.shortest_path(self.graph.adjacency, unweighted=True)

    def draw(self, generator, count, *clusters, times=1):
        """Maps with each of these sets of rows at the risk that gives it STRENGTH."""
        weights = self.population.copy()
        for rows in clusters:
            weights[rows] *= self.risk(rows)
        return generator.multinomial(times * self.cases, weights / weights.sum(), count) * 1.0

    def risk(self, rows):
        share = self.shares[rows].sum()

        def llr(inside):
            rest = self.cases - inside
            return xlogy(inside, inside / share) + xlogy(rest, rest / (1 - share))

        base = llr(share * self.cases)
        inside = brentq(lambda x: llr(x) - base - STRENGTH, share * self.cases, self.cases - 1e-6)
        return inside / share / ((self.cases - inside) / (1 - share))

    def shape(self, kind, generator, size=None):
        """The rows of a cluster at a random place, with at most a third of the population."""
        while True:
            wanted = size or (
                2 ** generator.integers(5) if kind == "circle" else generator.integers(4, 17)
            )
            rows = SHAPES[kind](self, generator.integers(len(self.shares)), wanted, generator)
            if len(rows) == wanted and self.shares[rows].sum() < 1 / 3:
                return np.array(rows)

    def two_hotspots(self, generator):
        """Two circles of 3 to 6 nodes, four hops apart."""
        while True:
            pair = [self.shape("circle", generator, generator.integers(3, 7)) for _ in range(2)]
            if self.hops[np.ix_(*pair)].min() == 4:
                return pair


def _circle(study, centre, size, generator):
    return np.argsort(np.linalg.norm(study.coordinates - study.coordinates[centre], axis=1))[:size]


def _grown(study, centre, size, choose):
    rows, adjacency = [centre], study.graph.adjacency
    while len(rows) < size:
        boundary = np.setdiff1d(adjacency[rows].indices, rows)
        if not len(boundary) or (row := choose(rows, boundary)) is None:
            break
        rows.append(row)
    return rows


def _blob(study, centre, size, generator):
    return _grown(study, centre, size, lambda _, boundary: generator.choice(boundary))


def _walk(study, centre, size, generator):
    def step(rows, boundary):
        ahead = np.intersect1d(boundary, study.graph.adjacency[rows[-1:]].indices)
        return generator.choice(ahead) if len(ahead) else None

    return _grown(study, centre, size, step)


def _ellipse(study, centre, size, generator):
    """Four times as long as wide, and connected."""
    offsets = (study.coordinates - study.coordinates[centre]) @ [1, 1j]
    turned = offsets * np.exp(2j * np.pi * generator.random())
    distance = np.hypot(turned.real / 4, turned.imag)
    return _grown(study, centre, size, lambda _, boundary: boundary[distance[boundary].argmin()])


def _branches(study, centre, size, generator):
    """Like a river with tributaries: each new node touches the cluster as little as it can."""

    def thinnest(rows, boundary):
        touches = study.graph.adjacency[boundary][:, rows].sum(axis=1)
        return generator.choice(boundary[touches == touches.min()])

    return _grown(study, centre, size, thinnest)


SHAPES = {
    "circle": _circle,
    "blob": _blob,
    "walk": _walk,
    "ellipse": _ellipse,
    "branches": _branches,
}


def _lognormal(variation):
    sigma = np.sqrt(np.log1p(variation**2))
    return lambda E, rng: rng.poisson(E * rng.lognormal(-(sigma**2) / 2, sigma, len(E)))


def _weighted(E, rng):
    owners = np.repeat(np.arange(len(E)), rng.poisson(E))
    return np.bincount(owners, rng.lognormal(0.5, 0.6, len(owners)), len(E))


NOISES = {
    "Poisson": lambda E, rng: rng.poisson(E),
    **{f"Risk {percent}%": _lognormal(percent / 100) for percent in (15, 30, 50)},
    **{
        f"Variance {phi}×": lambda E, rng, phi=phi: rng.negative_binomial(E / (phi - 1), 1 / phi)
        for phi in (1.3, 4)
    },
    "Weighted": _weighted,
}


def load(name):
    """A graph and its table, with the rows in the same order."""
    table = pl.read_csv(FOLDER / name / "nodes.csv", schema_overrides={"node": pl.String})
    graph = gc.read_graph(FOLDER / name / "edges.csv").with_nodes(table["node"])
    return graph, table[np.argsort([graph.position(node) for node in table["node"]])]


def from_tables(name, cases, population="population", states=None):
    graph, table = load(name)
    if states:
        chosen = pl.col("node").str.slice(0, 2).is_in(states) & pl.col("x").is_not_null()
        table = table.with_row_index().filter(chosen & pl.col(population).is_not_null())
        graph = graph.subgraph(table["index"].to_numpy())
        table = table.with_columns(pl.col("x") * np.cos(np.radians(table["y"].mean())))
    return Study(graph, table["x", "y"].to_numpy(), table[population], cases)


def pennsylvania(cases):
    graph = gc.read_graph(FOLDER / "pennsylvania_lung_cancer" / "counties.geojson")
    strata = pl.read_csv(FOLDER / "pennsylvania_lung_cancer" / "strata.csv")
    people = dict(strata.group_by("county").agg(pl.col("population").sum()).rows())
    return Study(graph, graph.centres, [people[node] for node in graph.nodes], cases)


def tuning_maps():
    return {
        "Northeast": from_tables("northeast_breast_cancer", 600),
        "Scotland": from_tables("scotland_lip_cancer", 536, "expected"),
        "Wisconsin": from_tables(COUNTIES, 2000, states=["55"]),
        "Kentucky and Tennessee": from_tables(COUNTIES, 6000, states=["21", "47"]),
    }


def small_maps(tuning):
    """States with few counties, on which only false alarms are counted."""
    states = {"New Jersey": ("34", 1200), "Oregon": ("41", 600)}
    if tuning:
        states = {"Maryland": ("24", 800), "Utah": ("49", 1500)}
        states |= {"South Carolina": ("45", 4000), "Washington": ("53", 300)}
    return {
        name: from_tables(COUNTIES, cases, states=[code]) for name, (code, cases) in states.items()
    }


def reported_maps():
    return {
        "New York tracts": from_tables("new_york_leukemia", 552),
        "Ohio and Indiana": from_tables(COUNTIES, 5000, states=["18", "39"]),
        "Pennsylvania": pennsylvania(2000),
        "Georgia": from_tables(COUNTIES, 1500, states=["13"]),
        "Great Plains": from_tables(COUNTIES, 20_000, states=["19", "20", "29", "31", "40"]),
    }
