import json
import re

import geopandas
import libpysal
import numpy as np
import pandas as pd
import polars as pl
import pytest
import shapely

import graphcert as gc
from graphcert.cli.main import main

HOT = ["07", "08", "13"]
CODES = [f"{k:02}" for k in range(36)]
AREAS = geopandas.GeoDataFrame(
    {"GEOID": CODES, "NAME": [f"<b>Town {k}" for k in range(36)]},
    geometry=[shapely.box(k % 6, k // 6, k % 6 + 1, k // 6 + 1) for k in range(36)],
    crs="EPSG:4326",
)
OPTIONS = {"cases": "deaths", "population": "people", "replicates": 99}


def long_table():
    """The last row of the map is old, and so has a high crude rate but no excess."""
    generator, rows = np.random.default_rng(0), []
    for k, code in enumerate(CODES):
        for age, rate in (("young", 0.002), ("old", 0.02)):
            for sex in "fm":
                people = (4000 if (age == "old") == (k >= 30) else 500) + 7 * k
                deaths = generator.poisson(people * rate * (3 if code in HOT else 1))
                rows.append((code, age, sex, deaths, people))
    return pd.DataFrame(rows, columns=["area", "age", "sex", "deaths", "people"])


LONG = long_table()
WIDE = AREAS.join(LONG.groupby("area")[["deaths", "people"]].sum(), on="GEOID")


def codes(result):
    return sorted(CODES[int(node)] for node in result.clusters[0].nodes)


def test_strata_give_the_indirectly_standardised_counts():
    result = gc.scan(AREAS, LONG, strata=["age", "sex"], **OPTIONS)
    sums = LONG.groupby(["age", "sex"])[["deaths", "people"]].transform("sum")
    by_hand = (LONG["people"] * sums["deaths"] / sums["people"]).groupby(LONG["area"]).sum()
    assert result.expected == pytest.approx(by_hand.to_numpy())
    assert codes(result) == HOT
    assert result.clusters[0].population == LONG["people"][LONG["area"].isin(HOT)].sum()
    assert codes(gc.scan(AREAS, LONG, strata=[], **OPTIONS)) == CODES[30:]


@pytest.mark.parametrize("strata", [[], ["age"]])
def test_fractional_rows_add_up_alike_in_any_order(strata):
    table = pd.concat([LONG.assign(people=LONG["people"] / k) for k in (3, 7, 11)])
    first, second = (
        gc.scan(AREAS, table.sample(frac=1, random_state=seed), strata=strata, **OPTIONS)
        for seed in (0, 1)
    )
    assert np.array_equal(first.expected, second.expected)
    assert first.statistic == second.statistic


def test_every_form_of_the_tables_gives_one_result():
    strata = ["age", "sex"]
    first = gc.scan(AREAS, LONG, strata=strata, **OPTIONS)
    cases, people = LONG[LONG["deaths"] > 0].drop(columns="people"), LONG.drop(columns="deaths")
    line_list = cases.loc[cases.index.repeat(cases["deaths"])].drop(columns="deaths")
    others = [
        gc.scan(AREAS, LONG[::-1], strata=strata, **OPTIONS),
        gc.scan(AREAS, pl.DataFrame(LONG.to_dict("list")), strata=strata, **OPTIONS),
        gc.scan(AREAS, cases, population_table=people, strata=strata, **OPTIONS),
        gc.scan(
            AREAS, line_list, population_table=people, strata=strata, **OPTIONS | {"cases": None}
        ),
        gc.scan(AREAS.merge(LONG, left_on="GEOID", right_on="area"), strata=strata, **OPTIONS),
    ]
    for other in others:
        assert other.statistic == first.statistic
        assert other.clusters[0].labels == first.clusters[0].labels


def test_a_blank_cell_takes_its_population_with_it():
    table = LONG.astype({"deaths": float})
    table.loc[0, "deaths"] = np.nan
    result = gc.scan(AREAS, table, strata=["age", "sex"], **OPTIONS)
    assert result.population[0] == LONG["people"][1:4].sum()


@pytest.mark.parametrize(
    ("table", "strata", "message"),
    [
        (LONG, None, "several rows for"),
        (LONG.replace({"sex": {"m": "Total"}}), "sex", "count its cases twice"),
        (LONG.assign(people=LONG.groupby("area")["people"].transform("sum")), "age", "its total"),
        (LONG.assign(area=LONG["area"].replace("07", "7")), "age", "zeros in front"),
        (LONG.assign(area="x" + LONG["area"]), "age", "No column of the table"),
        (LONG, "race", "no column 'race'"),
    ],
)
def test_bad_tables_name_the_cause(table, strata, message):
    with pytest.raises(gc.InputError, match=message):
        gc.scan(AREAS, table, strata=strata, **OPTIONS)


def test_a_sorted_frame_is_right_or_refused():
    first, ordered = gc.scan(WIDE, **OPTIONS), WIDE.sort_values("deaths")
    columns = {"cases": ordered["deaths"], "population": ordered["people"], "replicates": 99}
    for result in (gc.scan(ordered, **OPTIONS), gc.scan(ordered, **columns)):
        assert (result.to_sets(), result.statistic) == (first.to_sets(), first.statistic)
    # Weights have no coordinates, so their circles are not the map's.
    plain, moved = (
        gc.scan(
            libpysal.weights.Queen.from_dataframe(frame, use_index=True),
            cases=frame["deaths"],
            population=frame["people"],
            replicates=99,
        )
        for frame in (WIDE, ordered)
    )
    assert (moved.to_sets(), moved.statistic) == (first.to_sets(), plain.statistic)
    by_position = libpysal.weights.Queen.from_dataframe(ordered, use_index=False)
    for graph in (by_position, by_position.sparse):
        with pytest.raises(gc.InputError, match="after a sort or a filter"):
            gc.scan(graph, **columns)


def test_bare_coordinates(tmp_path, capsys):
    points = pd.DataFrame(WIDE.drop(columns="geometry"))
    points = points.assign(x=points.index % 6 + 0.5, y=points.index // 6 + 0.5)
    assert codes(gc.scan(points, **OPTIONS)) == CODES[30:]
    points.to_csv(tmp_path / "points.csv", index=False)
    command = ["scan", str(tmp_path / "points.csv"), "--cases", "deaths", "--population", "people"]
    assert main([*command, "--json"]) == 0
    assert sorted(json.loads(capsys.readouterr().out)["clusters"][0]["nodes"]) == CODES[30:]


def test_one_command_from_a_shapefile_to_a_layer_and_a_report(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    AREAS.to_file("areas.shp")
    LONG.to_csv("long.csv", sep=";", index=False)
    command = "scan areas.shp long.csv --cases deaths --population people --strata age,sex"
    assert main([*command.split(), "--out", "out.geojson", "--report", "out.html"]) == 0
    layer = geopandas.read_file("out.geojson")
    assert list(layer["node"][layer["cluster"] == 1]) == HOT
    assert set(layer["p_value"][layer["cluster"] == 1]) == {0.001}
    page = re.sub(r"base64,[^\"]*", "", (tmp_path / "out.html").read_text())
    assert "&lt;b&gt;Town 7" in page
    assert "Relative risk" in page
    assert not any(text in page for text in ("<b>", "What is proved", "SDP"))


def test_cluster_and_subgraph_take_maps_too(tmp_path):
    results = gc.cluster(WIDE), gc.subgraph(WIDE, "deaths", root=33, gamma=0.3)
    for result in results:
        result.save(tmp_path / "out.gpkg")
        assert geopandas.read_file(tmp_path / "out.gpkg").geom_equals(WIDE.geometry).all()
        assert len(gc.pictures.choropleth(result).collections[0].get_paths()) == 36


def test_edges_and_a_table_with_coordinates_are_scanned_alike_everywhere(tmp_path, capsys):
    edges, nodes = tmp_path / "edges.csv", tmp_path / "nodes.csv"
    pd.DataFrame(np.transpose(gc.as_graph(WIDE).edges), columns=["source", "target"]).to_csv(
        edges, index=False
    )
    table = WIDE[["deaths", "people"]].assign(x=WIDE.index % 6, y=WIDE.index // 6)
    table.rename_axis("node").to_csv(nodes)
    options = ["--cases", "deaths", "--population", "people", "--json"]
    assert main(["scan", str(edges), str(nodes), *options]) == 0
    statistic = json.loads(capsys.readouterr().out)["statistic"]
    assert statistic == gc.scan(edges, nodes, **OPTIONS).statistic
    assert statistic != gc.scan(edges, table.iloc[:, :2].reset_index(), **OPTIONS).statistic


def test_pennsylvania(real_data):
    folder = real_data / "hotspots" / "pennsylvania_lung_cancer"
    files = folder / "counties.geojson", folder / "strata.csv"
    columns = {"cases": "cases", "population": "population", "strata": ["race", "gender", "age"]}
    first, second = gc.scan(*files, **columns, dispersion=1, replicates=99).clusters[:2]
    assert {"philadelphia", "delaware"} <= set(first.nodes)
    assert "allegheny" in second.nodes


@pytest.mark.parametrize("root", ["33", "<b>Town 33"])
def test_subgraph_joins_a_table_by_any_names_of_the_map(tmp_path, monkeypatch, capsys, root):
    monkeypatch.chdir(tmp_path)
    AREAS.to_file("areas.geojson")
    table = WIDE[["deaths", "NAME"]].rename(columns={"NAME": "town"})
    table[::-1].to_csv("deaths.csv", index=False)
    files = ["areas.geojson", "deaths.csv", "--value", "deaths"]
    assert main(["subgraph", *files, "--root", root, "--gamma", "0.3", "--json"]) == 0
    direct = gc.subgraph(WIDE.set_index("GEOID"), "deaths", root="33", gamma=0.3)
    assert set(json.loads(capsys.readouterr().out)["nodes"]) == direct.to_sets()[0]


def test_the_notes_say_what_was_done_to_the_table_and_name_the_areas():
    table = LONG.assign(
        age=LONG.age.mask(LONG.index == 5), deaths=LONG.deaths.mask(LONG.area == "20")
    )
    notes = " ".join(gc.scan(AREAS, table, strata=["age", "sex"], **OPTIONS).notes)
    assert "Left out 4 blank cells" in notes
    assert "a level of its own" in notes
    assert "no data at 1 node: '<b>Town 20'" in notes


def test_copied_rows_are_refused_but_further_years_are_added():
    options = {"strata": ["age", "sex"], **OPTIONS, "replicates": 0}
    with pytest.raises(gc.InputError, match="repeats whole rows for '<b>Town 7'"):
        gc.scan(AREAS, pd.concat([LONG, LONG[LONG.area == "07"]]), **options)
    later = LONG.assign(deaths=LONG.deaths + (LONG.age == "old"))
    total = gc.scan(AREAS, pd.concat([LONG, later]), **options).observed.sum()
    assert total == LONG.deaths.sum() + later.deaths.sum()


def test_strata_need_the_poisson_model():
    with pytest.raises(gc.InputError, match="for the Poisson model"):
        gc.scan(AREAS, LONG, strata="age", model="bernoulli", **OPTIONS)


@pytest.mark.parametrize("kind", [int, float])
def test_whole_coordinates_are_points(kind):
    xy = np.random.default_rng(0).integers(400_000, 500_000, (36, 2))
    data = {"cases": WIDE.deaths.to_numpy(), "population": WIDE.people.to_numpy(), "replicates": 0}
    whole, shifted = (gc.scan(points, **data) for points in (xy.astype(kind), xy + 0.5))
    assert whole.clusters[0].nodes == shifted.clusters[0].nodes


@pytest.mark.parametrize(("name", "suppressed"), [("Whole state", 0), ("Total", 3)])
def test_a_row_of_totals_is_not_scanned_as_an_island(name, suppressed):
    totals = LONG.groupby(["age", "sex"], as_index=False)[["deaths", "people"]].sum()
    table = pd.concat([LONG, totals.assign(area=name, deaths=totals.deaths + suppressed)])
    with pytest.raises(gc.InputError, match=f"a row of totals stands at 1 node: '{name}'"):
        gc.scan(AREAS, table, strata=["age", "sex"], **OPTIONS)
