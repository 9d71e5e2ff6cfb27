"""Redraw the pictures in this folder: python docs/images/draw.py [FOLDER]"""

import io
import sys
from pathlib import Path

import networkx as nx
import numpy as np
from matplotlib.figure import Figure
from PIL import Image
from scipy.spatial import Delaunay

import graphcert as gc
from graphcert.problems.planted import planted_partition


def panels(count):
    figure = Figure((3.9 * count, 3.9), dpi=115, layout="constrained")
    return figure, figure.subplots(1, count)


def save(figure, path):
    """Write a PNG with a palette, which is a third of the size."""
    stream = io.BytesIO()
    figure.savefig(stream, format="png")
    image = Image.open(stream).convert("RGB")
    image.quantize(256, Image.Quantize.FASTOCTREE).save(path, optimize=True)


def river_map():
    """Districts on a jittered grid, with a raised rate along a winding river."""
    rng = np.random.default_rng(2)
    xy = np.column_stack(np.divmod(np.arange(289), 17)) + rng.uniform(-0.3, 0.3, (289, 2))
    xy = xy[np.hypot(*(xy - 8).T) < 8.3]
    triangles = Delaunay(xy).simplices
    i, j = triangles.ravel(), np.roll(triangles, 1, axis=1).ravel()
    near = np.hypot(*(xy[i] - xy[j]).T) < 2
    graph = gc.Graph.from_edges(len(xy), i[near], j[near]).unweighted()
    x, y = xy.T
    river = (np.abs(y - 8 - 3.5 * np.sin((x - 8) / 2)) < 1.3) & (np.abs(x - 8) < 6.5)
    cases = rng.poisson(np.where(river, 45, 20))
    return gc.scan(graph, cases=cases, expected=np.ones(len(xy))), xy


def choice():
    figure = Figure((9.6, 4.4), dpi=100, layout="constrained")
    left, right = figure.subplots(1, 2)
    sizes = [420, 350, 300, 260, 230, 200, 180, 160, 140, 120, 110, 100]
    result = gc.cluster(
        planted_partition(sizes, 0.12, 0.002, seed=1).graph, model="modularity", program="psd"
    )
    gc.pictures.graph(result, ax=left)
    gc.pictures.profile(result, ax=right)
    return figure


def readme():
    figure, (left, middle, right) = panels(3)
    result = gc.cluster(nx.les_miserables_graph(), resolution=1)
    title = f"Les Misérables: {result.n_clusters} clusters, {result.status}"
    gc.pictures.graph(result, ax=left).set_title(title)
    gc.pictures.bracket(result, ax=middle).set_title("The bound falls to their score")
    gc.pictures.hotspot(*river_map(), names=False, ax=right)
    right.set_title("A hotspot of any connected shape")
    return figure


def conditions():
    figure, (left, middle, right) = panels(3)
    planted = planted_partition([60, 60], 0.95, 0.05)
    problem = gc.ClusteringProblem(planted.graph, c_edge=0.08, c_non_edge=0.08)
    report = gc.certificates.four_conditions(problem, planted.labels)
    gc.pictures.certificate(report, ax=left)
    gc.pictures.margins(report, ax=middle)
    gc.pictures.spectrum(report, ax=right)
    return figure


if __name__ == "__main__":
    folder = Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).parent
    for draw in (readme, choice, conditions):
        save(draw(), folder / f"{draw.__name__}.png")
