"""`Detector.map` and `map_pages`: ordering, prefetching, thread counts and errors."""

import itertools
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from holotext_mm import Detector, InputError
from holotext_mm.io.resolution import DEFAULT_DPI
from holotext_mm.runtime import parallel

TINY_IMAGE = np.zeros((8, 8), np.uint8)


@pytest.fixture(scope="module")
def detector():
    return Detector(threads=2)


def map_page_values(function, sources, worker_count=2):
    outcomes = parallel.map_pages(function, sources, worker_count, None, DEFAULT_DPI)
    return (value for _, (_, value) in outcomes)


def test_map_matches_sequential_calls(detector, sign):
    images = [sign[0][:, : 480 - 40 * index] for index in range(6)]
    expected = [detector(image).to_dict() for image in images]
    assert [result.to_dict() for result in detector.map(images)] == expected


def test_session_is_single_threaded_only_during_concurrent_calls(detector, monkeypatch):
    import onnxruntime as ort  # Imported after holotext_mm, which disables its telemetry.

    thread_counts, original_run = [], ort.InferenceSession.run

    def record_thread_count(session, *args):
        thread_counts.append(session.get_session_options().intra_op_num_threads)
        return original_run(session, *args)

    monkeypatch.setattr(ort.InferenceSession, "run", record_thread_count)
    with detector._model.session.track_active_thread(), ThreadPoolExecutor(1) as pool:
        pool.submit(detector, TINY_IMAGE).result()
    assert set(thread_counts) == {1}
    thread_counts.clear()
    next(detector.map([TINY_IMAGE]))
    assert set(thread_counts) == {2}


def test_map_pages_runs_concurrently_and_preserves_order():
    second_page_done = threading.Event()

    def get_page_width(page):
        if page.pixels.shape[1] == 1:
            assert second_page_done.wait(60)
        second_page_done.set()
        return page.pixels.shape[1]

    images = (TINY_IMAGE[:, :width] for width in range(1, 9))
    assert list(map_page_values(get_page_width, images)) == list(range(1, 9))


@pytest.mark.parametrize(("max_pixels", "max_prefetch"), [(10**6, 4), (TINY_IMAGE.size, 2)])
def test_map_pages_bounds_prefetch_and_joins_workers(monkeypatch, max_pixels, max_prefetch):
    monkeypatch.setattr(parallel, "MAX_PENDING_PIXELS", max_pixels)
    consumed_indices, initial_threads = [], set(threading.enumerate())

    def generate_images():
        for index in itertools.count():
            consumed_indices.append(index)
            yield TINY_IMAGE

    values = map_page_values(id, generate_images())
    assert consumed_indices == []
    for result_index in range(20):
        next(values)
        assert len(consumed_indices) - result_index <= max_prefetch
    values.close()
    assert set(threading.enumerate()) <= initial_threads


def test_map_copies_reused_frame_buffer(detector):
    def generate_frames():
        buffer = np.zeros((8, 8, 3), np.uint8)
        for gray_level in range(6):
            buffer[:] = gray_level
            yield buffer

    results = list(detector.map(generate_frames()))
    assert [result.image[0, 0, 0] for result in results] == list(range(6))


@pytest.mark.parametrize(
    ("invalid_source", "error_type"), [("missing.png", InputError), (None, TypeError)]
)
def test_map_raises_error_after_preceding_results(detector, invalid_source, error_type):
    results = detector.map([TINY_IMAGE, TINY_IMAGE, invalid_source, TINY_IMAGE])
    assert [next(results).width for _ in range(2)] == [8, 8]
    with pytest.raises(error_type):
        next(results)


def test_map_with_return_errors_yields_error_and_continues(detector):
    first, error, last = detector.map([TINY_IMAGE, "missing.png", TINY_IMAGE], return_errors=True)
    assert (first.width, last.width) == (8, 8) and "missing.png: No such file" in str(error)


def test_map_rejects_single_path_string(detector):
    with pytest.raises(TypeError, match="pages"):
        next(detector.map("photo.jpg"))
