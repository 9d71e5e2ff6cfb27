"""The scan beside the circular scan: false alarms, power, outlines, two hotspots and time.

Name the parts to run, or none for all. The constants were chosen on the maps and shapes that
`--tuning` shows; the default tables use other maps and other irregular shapes. All methods get the
same draws and the coordinates. One long run of replicates gives each its critical value on a map.
"""

import sys
import time
from functools import cache, partial

import numpy as np
from circular_scan import circular_scan
from hotspot_models import (
    FOLDER,
    NOISES,
    load,
    reported_maps,
    small_maps,
    tuning_maps,
    with_coordinates,
)
from timing import print_table

import graphcert as gc
from graphcert.problems.named import grid
from graphcert.scan_statistic import preparation
from graphcert.scan_statistic.models import Poisson

LEVEL, NULL_DRAWS = 0.05, 20_000
TUNING = "--tuning" in sys.argv
IRREGULAR = ("blob", "walk") if TUNING else ("ellipse", "branches")
MAPS = tuning_maps() if TUNING else reported_maps()


def classical_statistics(study, maps, family="trees", bare=False):
    """In batches, as for replicates."""
    model, points = Poisson(maps[0], study.population), None if bare else study.coordinates
    search, rows = preparation.prepare(study.graph, model, points=points, family=family)
    return search.sides()[0].values(maps[:, rows])


@cache
def critical_value(study, method="ours"):
    null = study.draw(np.random.default_rng(0), NULL_DRAWS)
    if method == "circles":
        return np.quantile(study.circles.statistics(null), 1 - LEVEL)
    return np.quantile(classical_statistics(study, null, bare=method == "bare"), 1 - LEVEL)


def clusters(study, cases, most=1, bare=False, **options):
    """Each cluster's rows, and whether it is significant."""
    options |= {"replicates": 0, "max_clusters": most, "expected": study.population}
    found = gc.scan(study.bare if bare else study.graph, cases=cases, **options).clusters
    critical = critical_value(study, "bare" if bare else "ours")
    return [(each.positions, each.statistic > critical) for each in found]


def difference(ours, theirs):
    """The mean of paired differences, with its standard error."""
    each = np.subtract(ours, theirs, dtype=float)
    return f"{each.mean():+.3f} ± {each.std() / len(each) ** 0.5:.3f}"


def f1(found, truth):
    return 2 * len(np.intersect1d(found, truth)) / (len(found) + len(truth))


def alarms(draws=600):
    def row(name, study):
        generator, critical = np.random.default_rng(21), critical_value(study)
        E, cells = study.cases * study.shares, []
        for noise in NOISES.values():
            maps = np.array([noise(E, generator) for _ in range(draws)], float)
            default = np.mean([clusters(study, x)[0][1] for x in maps])
            plain = np.mean([classical_statistics(study, x[None]) > critical for x in maps[:100]])
            cells.append(f"{default:.3f} ({plain:.2f})")
        return [name, *cells]

    print(f"\nFalse alarms in {draws} maps by default (and in 100 with dispersion=1).")
    print_table(["Map", *NOISES], (row(*each) for each in (MAPS | small_maps(TUNING)).items()))


def rates(draws=1000):
    """Each map is tested against its own 19 permutations, so the level is exactly 5%."""

    def row(name, graph, people, cases):
        generator, found = np.random.default_rng(2), []
        for seed in range(draws):
            values = generator.poisson(cases * people / people.sum()) / people
            scan = partial(gc.scan, graph, values=values, replicates=19, seed=seed, workers=1)
            weights = {}, {"population": people}, {"variance": 1 / people}
            found.append([scan(**each, max_clusters=1).p_value <= LEVEL for each in weights])
        return [name, *(f"{share:.3f}" for share in np.mean(found, axis=0))]

    graph, table = load("us_county_vehicle_deaths")
    known = np.flatnonzero(table["population"].is_not_null())
    counties = graph.subgraph(known), table["population"].to_numpy()[known], 40_000
    rows = [(name, it.graph, it.population, it.cases) for name, it in MAPS.items()]
    header = [f"False alarms on {draws} maps of rates", "Alone", "With population", "With variance"]
    print_table(header, (row(*each) for each in [*rows, ("US counties", *counties)]))


def power(draws=600):
    methods = {"Default": {}, "dispersion=1": {"dispersion": 1}, "No coordinates": {"bare": True}}

    def row(name, study, kinds):
        generator = np.random.default_rng(13)
        truths = [study.shape(kinds[k % len(kinds)], generator) for k in range(draws)]
        maps = np.vstack([study.draw(generator, 1, rows) for rows in truths])
        peer = study.circles.statistics(maps) > critical_value(study, "circles")
        peer_f1 = list(map(f1, study.circles.clusters(maps), truths))
        cells = [name, " and ".join(kinds), f"{peer.mean():.3f}", f"{np.mean(peer_f1):.3f}"]
        for options in methods.values():
            sets, found = zip(*(clusters(study, x, **options)[0] for x in maps), strict=True)
            cells += [difference(found, peer), difference(list(map(f1, sets, truths)), peer_f1)]
        return cells

    print(f"\nOne cluster in each of {draws} maps.")
    names = "Circular scan", *methods
    print_table(
        ["Map", "Shapes", *(f"{name}: {what}" for name in names for what in ("power", "F1"))],
        (row(*each, kinds) for kinds in (IRREGULAR, ("circle",)) for each in MAPS.items()),
    )


def pairs(draws=300):
    def outcome(sets, pair):
        """Whether one set touches both hotspots, and whether each has a set of its own."""
        touches = [tuple(np.isin(rows, found).any() for rows in pair) for found in sets]
        return (True, True) in touches, {(True, False), (False, True)} <= set(touches)

    def row(name, study, times):
        generator, outcomes = np.random.default_rng(14), []
        for _ in range(draws // (4 if times > 1 else 1)):
            pair = study.two_hotspots(generator)
            [cases] = study.draw(generator, 1, *pair, times=times)
            lists = [study.circles.disjoint_clusters(cases, critical_value(study, "circles"))]
            for dispersion in ("auto", 1):
                found = clusters(study, cases, 3, dispersion=dispersion)
                lists.append([rows for rows, significant in found if significant])
            outcomes.append([outcome(sets, pair) for sets in lists])
        peer, *ours = np.transpose(outcomes, (1, 2, 0))
        cells = [name, times, len(outcomes), *(f"{x:.3f}" for x in peer.mean(axis=1))]
        for merged, both in ours:
            cells += [f"{merged.mean():.3f}", difference(both, peer[1])]
        return cells

    methods = "Circular scan", "Default", "dispersion=1"
    columns = [f"{name}: {what}" for name in methods for what in ("merged", "both found")]
    rows = (row(*each, times) for times in (1, 10) for each in MAPS.items())
    print_table(["Map", "Cases ×", "Maps", *columns], rows)


def real():
    """Whether the well-known clusters make the dispersion that explains them away."""

    def row(name, graph, cases, expected):
        scan = partial(gc.scan, graph, expected=expected, workers=1)
        default, first = scan(cases=cases), scan(cases=cases, dispersion=1).clusters[0]
        known = np.isin(np.arange(len(cases)), first.positions)
        without = scan(cases=np.where(known, np.nan, cases), replicates=0)
        taus = (f"{each.variation.tau:.3f}" for each in (default, without))
        dispersions = (f"{each.dispersion:.2f}" for each in (default, without))
        return [name, first.p_value, default.p_value, *taus, *dispersions]

    def from_tables(name, cases, population):
        graph, table = load(name)
        graph = with_coordinates(graph, table["x", "y"].to_numpy())
        return name, graph, table[cases].to_numpy(), table[population].to_numpy()

    files = (FOLDER / "pennsylvania_lung_cancer" / x for x in ("counties.geojson", "strata.csv"))
    columns = {"cases": "cases", "population": "population", "strata": ["race", "gender", "age"]}
    adjusted = gc.scan(*files, **columns, replicates=0)
    maps = [
        from_tables("scotland_lip_cancer", "cases", "expected"),
        from_tables("new_york_leukemia", "cases_floor", "population"),
        from_tables("northeast_breast_cancer", "cases", "population"),
        ("pennsylvania_lung_cancer", adjusted.graph, adjusted.observed, adjusted.expected),
    ]
    header = ["Map", "Classical p", "p", "τ", "Without cluster 1", "Dispersion", "Without it"]
    print_table(header, (row(*each) for each in maps))


def least_cpu_seconds(function, repeats):
    seconds = []
    for _ in range(repeats + 1):
        preparation.forget()
        started = time.process_time()
        function()
        seconds.append(time.process_time() - started)
    return min(seconds)


def times():
    def row(name, column, repeats):
        graph, table = load(name)
        graph = with_coordinates(graph, table["x", "y"].to_numpy())
        scan = partial(gc.scan, graph, cases=table[column], population=table["population"])
        places = table.drop_nulls(["x", column, "population"])
        arrays = (places[each].to_numpy() for each in (["x", "y"], "population", column))
        peer = least_cpu_seconds(partial(circular_scan, *arrays, 999), repeats // 2)
        ours = [
            least_cpu_seconds(partial(scan, workers=1, dispersion=each), repeats)
            for each in ("auto", 1)
        ]
        return [name, graph.n_nodes, f"{peer:.3f}", *(f"{x:.3f} ({x / peer:.2f}×)" for x in ours)]

    maps = [("northeast_breast_cancer", "cases", 7), ("new_york_leukemia", "cases_floor", 7)]
    maps.append(("us_county_vehicle_deaths", "cases", 1))
    header = ["CPU seconds, 999 replicates", "Nodes", "Circular scan", "Default", "dispersion=1"]
    print_table(header, (row(*each) for each in maps))


def limit():
    graph, generator = grid(316, 316), np.random.default_rng(5)
    people = generator.integers(500, 5000, graph.n_nodes)
    risk = generator.lognormal(0, 0.3, graph.n_nodes) * (1 + (np.arange(graph.n_nodes) < 3000))
    cases = generator.poisson(0.01 * people * risk)
    gc.scan(grid(30, 30), cases=cases[:900], population=people[:900], replicates=19)
    started = time.perf_counter()
    result = gc.scan(graph, cases=cases, population=people, time_limit=2)
    seconds = time.perf_counter() - started
    print(f"\nA limit of 2 s on 10⁵ nodes: {seconds:.2f} s, {result.replicates} replicates.")


def plume():
    graph, table = load("water_network_bwsn")

    def row(column):
        found = gc.scan(graph, cases=table[column], replicates=0).clusters[0].positions
        return [column, len(found), f"{f1(found, np.flatnonzero(table['truth'])):.3f}"]

    print("\nThe smoothing was chosen on the columns other than alarm_noise4.")
    print_table(
        ["Water network, 628 true nodes", "Nodes found", "F1"],
        map(row, [f"alarm_noise{percent}" for percent in (2, 4, 6, 8, 10)]),
    )


def families(draws=500):
    """The classical power of each family of candidates, on the first map."""
    study, generator = next(iter(MAPS.values())), np.random.default_rng(6)
    shapes = [study.shape(IRREGULAR[k % 2], generator) for k in range(draws)]
    maps = np.vstack([study.draw(generator, 1, rows) for rows in shapes])
    null = study.draw(generator, 4 * draws)

    def row(family):
        classical_statistics(study, maps[:1], family)
        started = time.process_time()
        critical = np.quantile(classical_statistics(study, null, family), 1 - LEVEL)
        seconds = (time.process_time() - started) * 999 / len(null)
        found = np.mean(classical_statistics(study, maps, family) > critical)
        return [family, f"{found:.3f}", f"{seconds:.2f}"]

    print_table(["Candidates", "Power", "CPU seconds for 999 maps"], map(row, preparation.FAMILIES))


if __name__ == "__main__":
    for part in (alarms, rates, power, pairs, real, times, limit, plume, families):
        if part.__name__ in sys.argv or len(sys.argv) == 1 + TUNING:
            part()
