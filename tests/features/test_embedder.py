from dataclasses import replace

import numpy as np
import pytest

import wingbeat
from wingbeat.core.errors import ModelError
from wingbeat.features.embedder import Embedder
from wingbeat.features.embedding import cosine_similarity, to_float32, unit_roots
from wingbeat.models.backbone import make_embedder
from wingbeat.models.graph import Graph


@pytest.fixture
def embedder():
    """One whose embedding is the first three samples of each 0.1 s."""
    graph = Graph()
    start = graph.serialize_to(graph.add("Slice", graph.features, [0], [3], [1]))
    return make_embedder("start", start, rate_hz=100, window_samples=10, dimensions=3, high_hz=50)


def test_each_window_gives_a_row_and_the_last_is_padded(embedder):
    embeddings = embedder.embed(np.arange(22, dtype=np.float32))
    assert embeddings.tolist() == [[0, 1, 2], [10, 11, 12], [20, 21, 0]]
    assert embedder.window_s == 0.1


def test_digital_silence_gives_zeros_whatever_its_offset(embedder):
    assert embedder.embed(np.full(10, 0.3, np.float32)).tolist() == [[0, 0, 0]]


def test_embeddings_lose_nothing_in_half_precision(embedder, rng):
    embeddings = embedder.embed(rng.normal(0, 1e5, 500).astype(np.float32))
    assert np.isfinite(embeddings).all()
    np.testing.assert_array_equal(to_float32(embeddings.astype(np.float16)), embeddings)


def test_a_graph_of_another_size_is_refused(embedder):
    with pytest.raises(ModelError, match="does not give 4 numbers"):
        replace(embedder, dimensions=4).embed(np.arange(10, dtype=np.float32))


def test_settings_read_back(embedder):
    assert Embedder.from_settings(embedder.to_settings()) == embedder
    with pytest.raises(ValueError, match="one window"):
        Embedder.from_settings(embedder.to_settings() | {"stride": 2})


def test_similarity_is_the_cosine_of_the_roots():
    stored = np.array([[9, 16], [36, 64], [16, -9], [0, 0]], np.float16)
    query = unit_roots(np.array([[9, 16]], np.float32))[0]
    assert cosine_similarity(stored, query) == pytest.approx([1, 1, 0, 0], abs=1e-6)


def test_stored_embeddings_score_as_their_audio_does(birdnet, rng):
    samples = np.r_[rng.normal(0, 0.1, 144_000), np.zeros(144_000)].astype(np.float32)
    scores = wingbeat.score(wingbeat.Audio(samples, 48_000), birdnet).values
    stored = birdnet.embedder.embed(samples).astype(np.float16)
    np.testing.assert_array_equal(birdnet.score_embeddings(stored), scores)
    np.testing.assert_array_equal(birdnet.score_samples(samples), scores)
    assert scores.any(axis=1).tolist() == [True, False]
    assert birdnet.transform is None
