"""The ONNX session in a host process: telemetry, pickling, forking, CPU quota and CUDA setup."""

import copy
import multiprocessing
import os
import pickle
import subprocess
import sys
from pathlib import Path

import cv2
import pytest
from PIL import Image

from holotext_mm import Detector, InputError, weights_path

ROOT = Path(__file__).parents[2]
FORK_SCRIPT = """
import gc, os, signal, sys
from holotext_mm import Detector

detector = Detector(threads=2)
expected = detector(sys.argv[1]).to_dict()
for child_action in "exit", "detect", "create detector":
    if not os.fork():
        signal.alarm(60)  # Terminates a deadlocked child.
        if child_action == "create detector":
            detector = Detector(threads=2)
            gc.collect()
        sys.exit(child_action != "exit" and detector(sys.argv[1]).to_dict() != expected)
    print(os.wait()[1], flush=True)
print(int(detector(sys.argv[1]).to_dict() != expected), flush=True)
"""


@pytest.fixture
def image_path(tmp_path, sign):
    Image.fromarray(sign[0]).save(tmp_path / "sign.png")
    return tmp_path / "sign.png"


def test_detect_writes_no_files_to_home_or_temporary_directory(image_path, tmp_path):
    (home := tmp_path / "home").mkdir()
    # Pass no other variables: ONNX Runtime disables telemetry by itself if it detects a CI system.
    env = {name: os.environ[name] for name in ("PATH", "SYSTEMROOT") if name in os.environ}
    env |= dict.fromkeys(("HOME", "USERPROFILE", "LOCALAPPDATA", "TMPDIR"), str(home))
    command = [sys.executable, "-m", "holotext_mm", "detect", image_path]
    subprocess.run(command, env=env | dict(PYTHONPATH=str(ROOT)), cwd=home, check=True)
    assert list(home.iterdir()) == []


def test_detector_and_result_are_picklable_without_model_file(tmp_path, sign):
    model_path = tmp_path / "custom.onnx"
    model_path.write_bytes(Path(weights_path("onnx", "lite")).read_bytes())
    detector = Detector(model_path, threads=1, quads=True)
    model_path.unlink()
    result = detector(sign[0])
    for detector_copy in pickle.loads(pickle.dumps(detector)), copy.deepcopy(detector):
        assert detector_copy(sign[0]).to_dict() == result.to_dict()
    result_copy = pickle.loads(pickle.dumps(result))
    assert result_copy.to_dict("line") == result.to_dict("line")
    assert result_copy.lines[0].words[0] is result_copy.words[0]
    assert (result_copy.image == sign[0]).all()


@pytest.mark.parametrize("start_method", ["fork", "spawn"] if hasattr(os, "fork") else ["spawn"])
def test_detector_works_in_process_pool(image_path, start_method):
    detector = Detector(threads=2)
    expected = detector(image_path).to_dict()
    with multiprocessing.get_context(start_method).Pool(1) as pool:
        results = pool.map_async(detector, [image_path, image_path]).get(120)
    assert [result.to_dict() for result in results] == [expected] * 2


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.slow
def test_forked_child_does_not_deadlock(image_path):
    statuses = subprocess.check_output([sys.executable, "-c", FORK_SCRIPT, image_path], cwd=ROOT)
    assert statuses.split() == [b"0"] * 4


def test_default_thread_count_respects_cpu_quota(monkeypatch):
    monkeypatch.setattr(os, "cpu_count", lambda: 32)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(32), raising=False)
    monkeypatch.setattr(cv2, "getNumberOfCPUs", lambda: 2)
    session = Detector()._model.session.inference_session
    assert session.get_session_options().intra_op_num_threads == 2


@pytest.mark.parametrize("is_device_valid", [True, False])
def test_cuda_setup_disables_fallback_and_keeps_stdout_empty(monkeypatch, capsys, is_device_valid):
    import onnxruntime as ort

    calls = []

    class FakeCudaSession(ort.InferenceSession):
        def _create_inference_session(self, providers, *args):
            calls.append(providers[0])
            self._fallback_providers = ["CPUExecutionProvider"]
            if not is_device_valid and providers != self._fallback_providers:
                raise RuntimeError("invalid device ordinal")
            super()._create_inference_session(self._fallback_providers, *args)

        def get_providers(self):
            return ["CUDAExecutionProvider"]

    def preload_dlls():
        print("loading")
        calls.append("preload_dlls")

    monkeypatch.setattr(ort, "InferenceSession", FakeCudaSession)
    monkeypatch.setattr(ort, "get_available_providers", lambda: ["CUDAExecutionProvider"])
    monkeypatch.setattr(ort, "preload_dlls", preload_dlls)
    if is_device_valid:
        assert not Detector(device="cuda:1")._model.session.inference_session._enable_fallback
    else:
        with pytest.raises(InputError, match="cuda:1 cannot be used: invalid device"):
            Detector(device="cuda:1")
    cuda_options = dict(device_id=1, cudnn_conv_algo_search="HEURISTIC")
    assert calls == ["preload_dlls", ("CUDAExecutionProvider", cuda_options)]
    assert capsys.readouterr().out == ""
