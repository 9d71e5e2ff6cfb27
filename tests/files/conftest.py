import pytest


@pytest.fixture
def saved(tmp_path):
    """Saves text or bytes as they are, and gives the path."""

    def save(content, name="input.csv"):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return save


@pytest.fixture
def edges_of():
    """Gives a graph's weights by the sorted names of the two ends."""

    def edges(graph):
        ends = ((graph.nodes[i], graph.nodes[j]) for i, j in zip(*graph.edges, strict=True))
        return dict(zip((tuple(sorted(pair)) for pair in ends), graph.weights, strict=True))

    return edges
