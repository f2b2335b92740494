"""An ONNX Runtime session that is picklable and fork-safe, and has telemetry disabled."""

import contextlib
import ctypes
import functools
import os
import sys
import threading
import weakref
from collections.abc import Iterator
from typing import Any

import cv2
import numpy as np

from holotext_mm.errors import InputError, translate_memory_errors

CPU_PROVIDER = "CPUExecutionProvider"
CUDA_PROVIDER = "CUDAExecutionProvider"
NO_GPU_MESSAGE = "no usable GPU. Install onnxruntime-gpu[cuda,cudnn] instead of onnxruntime"


class Session:
    """Runs an ONNX model. Each process creates a separate `InferenceSession` on first use.

    Args:
        model: The content of an ONNX file.
        device: "cpu", "cuda" or "cuda:N".
        threads: The number of CPU cores to use, or None for `count_usable_cores()`.
    """

    def __init__(self, model: bytes, device: str, threads: int | None) -> None:
        self._init_arguments = model, device, threads
        self._creator_pid: int | None = None
        self.core_count = threads or count_usable_cores()
        self._active_thread_ids: set[int] = set()
        is_multicore_cpu = device == "cpu" and self.core_count > 1
        self._single_threaded_session = Session(model, device, 1) if is_multicore_cpu else None
        # Concurrent runs on a GPU are not faster, and each one would allocate separate memory.
        self._run_lock = contextlib.nullcontext() if device == "cpu" else threading.Lock()

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpickle_session, self._init_arguments

    @property
    def inference_session(self) -> Any:
        """The current process's `onnxruntime.InferenceSession`."""
        if self._creator_pid != os.getpid():
            self._inference_session = session = _create_inference_session(*self._init_arguments)
            self._creator_pid = os.getpid()
            weakref.finalize(self, _skip_cleanup_if_forked, session, self._creator_pid)
        return self._inference_session

    @contextlib.contextmanager
    def track_active_thread(self) -> Iterator[None]:
        """Count the calling thread as active, so that `run` knows how many share the cores.

        The `with` block should cover all processing of one image, not only the network.
        """
        self._active_thread_ids.add(threading.get_ident())
        try:
            yield
        finally:
            self._active_thread_ids.discard(threading.get_ident())

    def run(self, **inputs: np.ndarray) -> list[np.ndarray]:
        """Run the model on its named inputs, and return all outputs in the graph's order."""
        # When most cores are busy with an image each, intra-op threads only add contention.
        are_most_cores_busy = 2 * len(self._active_thread_ids) > self.core_count
        if self._single_threaded_session is not None and are_most_cores_busy:
            return self._single_threaded_session.run(**inputs)
        with self._run_lock:
            return self.inference_session.run(None, inputs)


def count_usable_cores() -> int:
    """Return the number of CPU cores within the container's quota and the process's affinity."""
    core_count = cv2.getNumberOfCPUs()  # Respects the quota, but caches its first result.
    if hasattr(os, "sched_getaffinity"):
        core_count = min(core_count, len(os.sched_getaffinity(0)))
    return core_count


@functools.lru_cache(2)
def _unpickle_session(model: bytes, device: str, threads: int | None) -> Session:
    """Return a cached session, because a process pool pickles the detector with every task."""
    return Session(model, device, threads)


def _skip_cleanup_if_forked(inference_session: Any, creator_pid: int) -> None:
    """Stop a forked child from freeing its parent's session, which would join missing threads."""
    if os.getpid() != creator_pid:
        ctypes.pythonapi.Py_IncRef(ctypes.py_object(inference_session))


def _create_inference_session(model: bytes, device: str, threads: int | None) -> Any:
    device_type, _, device_index = device.partition(":")
    if device_type not in ("cpu", "cuda") or not (device_index or "0").isdecimal():
        raise InputError(f"device must be 'cpu', 'cuda' or 'cuda:N', got {device!r}")
    if threads is not None and threads < 1:
        raise InputError(f"threads must be >= 1, got {threads}")

    import onnxruntime as ort  # Imported lazily, because training and scoring do not need it.

    ort.disable_telemetry_events()  # In case onnxruntime was imported before this module.
    options = _build_session_options(device_type, threads)
    if device_type == "cpu":
        return _load_model(model, options, CPU_PROVIDER)
    if CUDA_PROVIDER not in ort.get_available_providers():
        raise InputError(NO_GPU_MESSAGE)
    # The default, exhaustive search benchmarks every algorithm again for each new image size.
    cuda_options = dict(device_id=int(device_index or 0), cudnn_conv_algo_search="HEURISTIC")
    with contextlib.redirect_stdout(sys.stderr):  # stdout is reserved for the JSON lines.
        ort.preload_dlls()  # Loads the CUDA and cuDNN libraries that pip installed.
        try:
            session = _load_model(model, options, (CUDA_PROVIDER, cuda_options), CPU_PROVIDER)
        except RuntimeError as error:  # An invalid model raises other exception types.
            raise InputError(f"{device} cannot be used: {error}") from error
    if CUDA_PROVIDER not in session.get_providers():
        raise InputError(NO_GPU_MESSAGE)
    return session


def _build_session_options(device_type: str, threads: int | None) -> Any:
    import onnxruntime as ort

    options = ort.SessionOptions()
    core_count = count_usable_cores()  # ONNX Runtime's default, 0, ignores quota and affinity.
    options.intra_op_num_threads = threads or (0 if core_count == os.cpu_count() else core_count)
    options.enable_mem_pattern = False  # It would cache an allocation plan for every image size.
    # Idle intra-op threads would otherwise busy-wait on the cores that postprocessing needs.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    if device_type == "cuda":  # CUDA convolves in floats, so dequantize the weights once, on load.
        options.add_session_config_entry("session.disable_quant_qdq", "1")
    return options


def _load_model(model: bytes, options: Any, *providers: Any) -> Any:
    import onnxruntime as ort

    with translate_memory_errors("loading the model"):
        session = ort.InferenceSession(model, options, providers, enable_fallback=0)
    session.disable_fallback()  # Otherwise a failed run prints to stdout and retries on the CPU.
    return session
