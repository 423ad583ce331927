import pytest


@pytest.fixture(params=["interpreted", "dense", "sparse"])
def engine(request, monkeypatch):
    monkeypatch.setattr("unmaze.puzzles.cover.matrix.Matrix.is_best_dense", request.param == "dense")
    return "python" if request.param == "interpreted" else "native"
