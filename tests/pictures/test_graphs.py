import io
import itertools
import math

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from matplotlib.collections import PathCollection
from matplotlib.colors import to_hex

import graphcert as gc
from graphcert.pictures import style
from graphcert.problems import named

PLACES = [(0.0, 5.0), (1.0, 7.0), (4.0, 6.0)]


def dots(ax):
    return [each for each in ax.collections if isinstance(each, PathCollection)]


def places(ax, colour=None):
    return sorted(
        tuple(place)
        for each in dots(ax)
        if colour is None or colour in map(to_hex, each.get_facecolor())
        for place in each.get_offsets().tolist()
    )


def legend(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


def line(n):
    return np.column_stack([np.arange(n), np.zeros(n)])


def test_nodes_take_the_colour_of_their_cluster(clustered, ax):
    assert gc.pictures.graph(clustered, positions=line(10), ax=ax) is ax
    for cluster, nodes in enumerate(clustered.to_sets()):
        assert places(ax, style.COLOURS[cluster]) == [(node, 0) for node in sorted(nodes)]


def test_more_clusters_than_colours_and_outliers(ax):
    gc.pictures.graph(named.path(60), [*range(58), -1, -1], ax=ax)
    assert len(places(ax)) == 60
    assert legend(ax)[-2:] == ["42 smaller clusters", "outlier"]
    assert len({style.cluster_style(k) for k in range(style.STYLES + 1)}) == style.STYLES + 1


def test_a_subgraph_is_shaded_by_mass(rooted, ax):
    gc.pictures.graph(rooted, positions=line(6), ax=ax)
    shades = {
        int(x): shade
        for each in dots(ax)
        if each.get_array() is not None
        for (x, _), shade in zip(each.get_offsets(), each.get_array(), strict=True)
    }
    assert shades == rooted.masses
    assert legend(ax) == ["in the set", "root"]


def test_blank_values_are_marked(ax):
    gc.pictures.graph(named.path(3), values={0: -1, 1: 2}, ax=ax)
    assert legend(ax) == ["no value"]


@pytest.mark.parametrize(
    "positions",
    [
        np.array(PLACES),
        PLACES,
        tuple(PLACES),
        dict(zip("cba", PLACES[::-1], strict=True)),
        tuple(np.transpose(PLACES)),
        pd.DataFrame(PLACES[::-1], index=list("cba")),
        ("X", "Y"),
        None,
    ],
)
def test_every_form_of_positions_puts_each_name_in_its_place(positions, ax):
    network = nx.path_graph("abc")
    for node, (x, y) in zip("abc", PLACES, strict=True):
        network.add_node(node, X=x, Y=y)
    gc.pictures.graph(network, positions=positions, ax=ax)
    assert {t.get_text(): t.get_position() for t in ax.texts} == dict(
        zip("abc", PLACES, strict=True)
    )


def test_a_table_gives_longitude_and_latitude_to_scale(tmp_path, ax):
    (tmp_path / "nodes.csv").write_text("node,Lat,Lon\n0,60,10\n1,60,12\n2,61,12\n")
    gc.pictures.graph(named.path(3), positions=gc.read_table(tmp_path / "nodes.csv"), ax=ax)
    np.testing.assert_allclose(places(ax), [(5, 60), (6, 60), (6, 61)])


def test_attributes_named_x_and_y_that_are_data_are_not_places(ax):
    network = nx.path_graph(10)
    nx.set_node_attributes(network, {node: {"x": node % 2, "y": 1} for node in network})
    assert len(set(places(gc.pictures.graph(network, ax=ax)))) == 10


def test_nodes_without_a_position_are_counted(ax):
    gc.pictures.graph(named.path(4), positions={0: (0, 0), 1: (1, 1), 2: (np.nan, 1)}, ax=ax)
    assert places(ax) == [(0, 0), (1, 1)]
    assert "2 nodes with no position" in ax.get_xlabel()


@pytest.mark.parametrize("positions", [np.zeros((3, 3)), np.zeros((2, 2)), {0: 1}, "pos", 5, {}])
def test_bad_positions_are_refused(positions, ax):
    with pytest.raises(gc.InputError):
        gc.pictures.graph(named.path(3), positions=positions, ax=ax)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("picture", ["graph", "adjacency"])
@pytest.mark.parametrize("name", [r"$\nope{$", "a\x00\nb", "東京", "\ud800"])
def test_any_name_can_be_drawn(picture, name, ax):
    getattr(gc.pictures, picture)(nx.path_graph([name, "other"]), ax=ax)
    ax.figure.savefig(io.BytesIO(), dpi=30)
    if name.startswith("$"):
        assert name in [text.get_text() for text in (*ax.texts, *ax.get_xticklabels())]


def test_names_do_not_overlap(ax):
    gc.pictures.graph(nx.davis_southern_women_graph(), ax=ax)
    ax.figure.draw_without_rendering()
    boxes = [text.get_window_extent().padded(-1) for text in ax.texts]
    assert all(box.count_overlaps(boxes) == 1 for box in boxes)
    assert f"No room for {32 - len(boxes)} name" in ax.get_xlabel()


def test_discs_keep_their_names_and_areas_and_do_not_overlap(ax):
    sizes = {f"$g{k}$": 40 * (k + 1) for k in range(12)}
    labels = [name for name, size in sizes.items() for _ in range(size)]
    gc.pictures.graph(named.path(len(labels)), labels, ax=ax)
    names = [text.get_text().split("\n")[0] for text in ax.texts]
    for name, disc in zip(names, ax.patches, strict=True):
        assert disc.radius**2 == pytest.approx(sizes[name] / len(labels))
    for a, b in itertools.combinations(ax.patches, 2):
        assert math.dist(a.center, b.center) > a.radius + b.radius


@pytest.mark.parametrize(
    ("labels", "expected"),
    [
        (["_x$^$"] * 3 + ["owls"] * 3, ["_x$^$", "owls"]),
        ([9] * 3 + [5] * 3, ["cluster 5", "cluster 9"]),
        ([{0, 1, 2}, {3, 4, 5}], ["cluster 0", "cluster 1"]),
        ([{k} for k in range(6)], [f"cluster {k}" for k in range(6)]),
    ],
)
def test_the_legend_has_the_users_own_labels(labels, expected, ax):
    gc.pictures.graph(named.path(6), labels, ax=ax).figure.canvas.draw()
    assert legend(ax) == expected


def test_the_largest_clusters_get_the_colours_and_the_rest_are_grey_as_the_legend_says(ax):
    labels = [*range(20), *[20] * 10]
    gc.pictures.graph(named.path(30), labels, positions=line(30), ax=ax)
    assert legend(ax)[-2:] == ["cluster 20", "5 smaller clusters"]
    assert places(ax, style.GREY) == [(node, 0) for node in range(15, 20)]


def test_the_profile_marks_the_chosen_resolution(ax):
    result = gc.cluster(named.karate(), bound=False)
    gc.pictures.profile(result, ax=ax)
    lines = {line.get_label(): line for line in ax.lines}
    assert lines["chosen: 2 clusters"].get_xdata()[0] == result.parameters["resolution"]
    assert lines["stability"].get_ydata().tolist() == [level.stability for level in result.profile]
    with pytest.raises(gc.InputError, match="no profile"):
        gc.pictures.profile(gc.cluster(named.karate(), resolution=1, bound=False))


def test_a_large_clustered_graph_becomes_a_map_of_clusters(ax):
    gc.pictures.graph(named.path(30_000), np.arange(30_000) // 10_000, ax=ax)
    assert [text.get_text() for text in ax.texts] == [f"{k}\n10,000 nodes" for k in range(3)]
    assert len(ax.collections[0].get_segments()) == 2


@pytest.mark.parametrize("positions", [None, line(30_000)], ids=["layout", "map"])
def test_a_large_graph_is_cut_down_but_keeps_its_peak(positions, ax):
    values = np.zeros(30_000)
    values[12_345] = 7
    gc.pictures.graph(named.path(30_000), values=values, positions=positions, ax=ax)
    assert len(places(ax)) < 1000
    assert dots(ax)[-1].get_array().tolist() == [7]
    assert "30,000 nodes" in ax.get_xlabel()


def test_a_hotspot_is_drawn_where_it_is(scanned, ax):
    gc.pictures.hotspot(scanned, line(36), ax=ax)
    assert places(ax, style.VERMILION) == [(node, 0) for node in (0, 1, 2, 6, 7, 8)]
    assert legend(ax) == ["cluster 1: 6 nodes, p = 0.025"]


@pytest.mark.parametrize(("replicates", "words"), [(0, "not tested"), (19, "may be chance")])
def test_a_hotspot_without_evidence_says_so(replicates, words, ax):
    cases = [5, 6, 5, 5, 6, 5]
    result = gc.scan(named.path(6), cases=cases, expected=np.ones(6), replicates=replicates)
    (entry,) = legend(gc.pictures.hotspot(result, ax=ax))
    assert words in entry


def test_a_close_view_has_the_nearest_nodes(ax):
    signal = np.zeros(200)
    signal[100:103] = 3
    result = gc.subgraph(named.path(200), signal, root=101, gamma=0.3)
    drawn = {x for x, _ in places(gc.pictures.hotspot(result, line(200), cluster=1, ax=ax))}
    assert set(range(90, 113)) < drawn < set(range(80, 123))
    with pytest.raises(gc.InputError, match="from 1 to 1"):
        gc.pictures.hotspot(result, cluster=0, ax=ax)


def test_a_hotspots_number_stands_on_its_topmost_node_unless_names_are_off(ax):
    xy, bent = np.column_stack(np.divmod(np.arange(64), 8)), [9, 10, 11, 17, 25]
    cases = np.where(np.isin(np.arange(64), bent), 60, 10)
    result = gc.scan(named.grid(8, 8), cases=cases, expected=np.ones(64), replicates=0)
    assert not gc.pictures.hotspot(result, xy, names=False, ax=ax).texts
    [text] = gc.pictures.hotspot(result, xy, ax=ax).texts
    assert (text.get_text(), text.xy) == ("cluster 1", tuple(xy[11]))
