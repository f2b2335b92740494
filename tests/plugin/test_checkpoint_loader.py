"""Standard mmengine checkpoints load, and no code in a checkpoint is executed."""

import os
import tarfile
import threading
from collections import Counter, OrderedDict
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import numpy as np
import pytest
import torch
from mmengine import ConfigDict, MessageHub
from mmengine.logging import HistoryBuffer
from mmengine.model import BaseModel
from mmengine.runner import Runner
from mmengine.runner.checkpoint import CheckpointLoader
from mmengine.runner.checkpoint import _load_checkpoint as load_checkpoint

from holotext_mm.errors import InputError
from holotext_mm.plugin.compat.checkpoint_loader import use_safe_checkpoint_loader
from tests.support.checkpoint_files import save_checkpoint, unpickling_backend  # noqa: F401


class PickledCall:
    """An object whose pickle calls `function(*args)` when it is loaded."""

    def __init__(self, function, *args):
        self.call = function, args

    def __reduce__(self):
        return self.call


class ScalarRegressor(BaseModel):
    def __init__(self):
        super().__init__()
        self.weight = torch.nn.Parameter(torch.zeros(1))

    def forward(self, x, mode):
        return dict(loss=(self.weight - x).square().sum())


def make_mmengine_checkpoint():
    """Return a checkpoint with the non-tensor objects that mmengine stores."""
    message_hub = MessageHub("checkpoint_test")
    message_hub.update_scalar("train/loss", 0.5)
    message_hub.update_info("best", np.float64(0.75))
    arrays = [np.arange(6, dtype=">i4").reshape(2, 3).T, np.zeros(0), np.array(["text"])]
    meta = dict(seed=np.int64(7), arrays=arrays, options=ConfigDict(a=dict(b=1)))
    state_dict = torch.nn.BatchNorm1d(2).state_dict()
    return dict(meta=meta, state_dict=state_dict, message_hub=message_hub.state_dict())


@pytest.fixture
def marker_path(tmp_path):
    """A path that exists only if code from a checkpoint was executed."""
    return tmp_path / "executed"


@pytest.fixture
def server_url(tmp_path, monkeypatch):
    """The URL of a local HTTP server for `tmp_path`."""
    monkeypatch.setenv("TORCH_HOME", str(tmp_path / "cache"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.mark.parametrize("numpy_module", [b"numpy._core.", b"numpy.core."])
def test_mmengine_checkpoint_from_numpy_1_or_2_loads(tmp_path, numpy_module):
    path, checkpoint = tmp_path / "mmengine.pth", make_mmengine_checkpoint()
    # The legacy format has no checksum, so the module name can be replaced.
    save_checkpoint(path, checkpoint, _use_new_zipfile_serialization=False)
    file_bytes = path.read_bytes().replace(b"numpy.core.", b"numpy._core.")
    assert all(name in file_bytes for name in (b"numpy._core.", b"getattr", b"HistoryBuffer"))
    path.write_bytes(file_bytes.replace(b"numpy._core.", numpy_module))

    loaded = load_checkpoint(str(path))
    assert (loaded["meta"]["seed"], loaded["meta"]["options"]) == (7, {"a": {"b": 1}})
    arrays = [array.tolist() for array in loaded["meta"]["arrays"]]
    assert arrays == [[[0, 3], [1, 4], [2, 5]], [], ["text"]]
    assert loaded["message_hub"]["runtime_info"] == {"best": 0.75}
    assert loaded["state_dict"]["running_var"].tolist() == [1, 1]
    assert loaded["state_dict"]._metadata == checkpoint["state_dict"]._metadata
    # Neither HistoryBuffer nor `torch.load` remains patched.
    assert HistoryBuffer([1, 3], [1, 1]).statistics("mean") == 2
    with pytest.raises(Exception, match="Weights only load failed"):
        torch.load(path, weights_only=True)


def test_runner_resumes_without_executing_stored_config(tmp_path, marker_path):
    def train_weight(max_iters, **options):
        runner = Runner(
            ScalarRegressor(),
            str(tmp_path),
            train_dataloader=torch.utils.data.DataLoader([dict(x=1.0)] * 4),
            train_cfg=dict(by_epoch=False, max_iters=max_iters),
            optim_wrapper=dict(optimizer=dict(type="SGD", lr=0.25)),
            default_hooks=dict(checkpoint=dict(type="CheckpointHook", by_epoch=False, interval=1)),
            log_processor=dict(by_epoch=False),
            experiment_name=f"{tmp_path.name}_{max_iters}",
            **options,
        )
        return runner.train().weight.item()

    assert train_weight(1) == 0.5
    assert train_weight(2, resume=True) == 0.75
    checkpoint = load_checkpoint(str(tmp_path / "iter_2.pth"))
    checkpoint["meta"]["config"] = f"open({str(marker_path)!r}, 'w').close()"
    checkpoint["state_dict"]["weight"].fill_(3)
    edited_path = save_checkpoint(tmp_path / "edited.pth", checkpoint)
    assert train_weight(3, resume=True, load_from=edited_path) == 2
    assert not marker_path.exists()


def test_inferencer_does_not_execute_stored_config(tmp_path, marker_path):
    from mmocr.apis import TextDetInferencer  # Importable only after the plugin.

    config_text = f"open({str(marker_path)!r}, 'w').close()"
    meta = OrderedDict(cfg=config_text)
    meta.pop = HistoryBuffer  # Shadows the method that removes the config text.
    checkpoint = dict(meta=meta, message_hub=dict(runtime_info=dict(cfg=config_text)))
    with pytest.raises(ValueError, match="Cannot find the config"):
        TextDetInferencer(weights=save_checkpoint(tmp_path / "config.pth", checkpoint))
    assert not marker_path.exists()


def test_pickled_call_is_rejected_from_disk_and_http(
    tmp_path, marker_path, server_url, monkeypatch
):
    monkeypatch.setenv("TORCH_FORCE_NO_WEIGHTS_ONLY_LOAD", "1")
    save_checkpoint(tmp_path / "mmengine.pth", make_mmengine_checkpoint())
    save_checkpoint(tmp_path / "call.pth", dict(meta=PickledCall(os.mkdir, str(marker_path))))
    for prefix in (tmp_path, server_url):
        assert load_checkpoint(f"{prefix}/mmengine.pth")["meta"]["seed"] == 7
        with pytest.raises(InputError, match=r"call\.pth: rejected: .*mkdir"):
            load_checkpoint(f"{prefix}/call.pth")
    with pytest.raises(InputError, match="404"):
        load_checkpoint(f"{server_url}/missing.pth")
    assert not marker_path.exists()


def test_pickled_call_is_rejected_through_model_zoo_name(tmp_path, marker_path, monkeypatch):
    monkeypatch.setenv("TORCH_FORCE_NO_WEIGHTS_ONLY_LOAD", "1")
    monkeypatch.setenv("MMENGINE_HOME", str(tmp_path))
    (tmp_path / "open_mmlab.json").write_text('{"local_model": "call.pth"}')
    save_checkpoint(tmp_path / "call.pth", dict(meta=PickledCall(os.mkdir, str(marker_path))))
    with pytest.raises(InputError, match=r"rejected: .*mkdir"):
        load_checkpoint("open-mmlab://local_model")
    assert not marker_path.exists()


def test_torchscript_tar_and_class_mutation_are_rejected(tmp_path):
    torch.jit.trace(torch.nn.ReLU(), torch.zeros(1)).save(tmp_path / "script.pth")
    # This pickle sets `Counter.x = 1` with the BUILD opcode.
    (tmp_path / "build.pth").write_bytes(b"\x80\x02ccollections\nCounter\nN}X\1\0\0\0xK\1s\x86b.")
    with tarfile.open(tmp_path / "tar.pth", "w") as archive:
        archive.add(tmp_path / "build.pth", "storages")
    for file_name in ("script.pth", "build.pth", "tar.pth"):
        with pytest.raises(InputError, match=file_name):
            load_checkpoint(str(tmp_path / file_name))
    assert not hasattr(Counter, "x")


def test_pickled_getattr_resolves_to_none(tmp_path):
    checkpoint = dict(method=PickledCall(getattr, "text", "upper"))
    assert load_checkpoint(save_checkpoint(tmp_path / "getattr.pth", checkpoint)) == {
        "method": None
    }


def test_object_array_is_rejected(tmp_path):
    path = save_checkpoint(tmp_path / "objects.pth", dict(array=np.array([None])))
    with pytest.raises(InputError, match="array of objects"):
        load_checkpoint(path)


@pytest.mark.parametrize("kept_fraction", [0, 0.01, 0.5, 0.99])
def test_truncated_file_raises_input_error(tmp_path, kept_fraction):
    path = tmp_path / "partial.pth"
    save_checkpoint(path, dict(weight=torch.zeros(5000)))
    os.truncate(path, int(path.stat().st_size * kept_fraction))
    with pytest.raises(InputError, match=r"partial\.pth: not a checkpoint.*truncated one$"):
        load_checkpoint(str(path))


def test_missing_file_raises_input_error(tmp_path):
    with pytest.raises(InputError, match=r"missing\.pth: No such file"):
        load_checkpoint(str(tmp_path / "missing.pth"))


def test_single_tensor_is_not_a_checkpoint(tmp_path):
    with pytest.raises(InputError, match="not a checkpoint"):
        load_checkpoint(save_checkpoint(tmp_path / "tensor.pth", torch.zeros(1)))


def test_safe_loader_context_restores_previous_loader_after_error(tmp_path, monkeypatch):
    previous_loader = classmethod(lambda cls, *args: None)
    monkeypatch.setattr(CheckpointLoader, "load_checkpoint", previous_loader)
    with pytest.raises(InputError, match="No such file"), use_safe_checkpoint_loader():
        load_checkpoint(str(tmp_path / "missing.pth"))
    assert vars(CheckpointLoader)["load_checkpoint"] is previous_loader
