"""Loading checkpoints and timm's weights into a model."""

import pytest
import timm
import torch
from mmengine.runner.checkpoint import _load_checkpoint as load_checkpoint
from torch import nn

from holotext_mm.errors import InputError
from holotext_mm.plugin.engine.checkpoints import load_weights
from tests.support.checkpoint_files import save_checkpoint, unpickling_backend  # noqa: F401


class NormWithDefaultBias(nn.BatchNorm1d):
    def _load_from_state_dict(self, state_dict, prefix, *args):
        state_dict.setdefault(f"{prefix}bias", torch.full((2,), 7.0))
        super()._load_from_state_dict(state_dict, prefix, *args)


STATE_WITHOUT_BIAS = dict.fromkeys(["weight", "running_mean", "running_var"], torch.ones(2))


def test_layer_can_supply_tensor_missing_from_checkpoint(tmp_path):
    layer = NormWithDefaultBias(2)
    assert load_weights(layer, save_checkpoint(tmp_path / "old.pth", STATE_WITHOUT_BIAS)) == []
    assert layer.bias.tolist() == [7, 7]


@pytest.mark.parametrize(
    ("bias", "message"),
    [
        (torch.ones(3), r"bias has the shape \[3\], but the model needs \[2\]"),
        ("text", "it lacks the tensor bias"),
    ],
    ids=["shape", "type"],
)
def test_mismatched_tensor_is_rejected(bias, message, tmp_path):
    path = save_checkpoint(tmp_path / "mismatched.pth", dict(STATE_WITHOUT_BIAS, bias=bias))
    with pytest.raises(InputError, match=f"does not fit this config: {message}$"):
        load_weights(NormWithDefaultBias(2), path)


def test_weights_of_deeper_network_are_rejected(tmp_path):
    def build_network(depth):
        return nn.ModuleDict(dict(stage=nn.Sequential(*(nn.PReLU() for _ in range(depth)))))

    path = save_checkpoint(tmp_path / "deep.pth", build_network(3).state_dict())
    with pytest.raises(InputError, match=r"deeper \(stage\.2\.weight"):
        load_weights(build_network(2), path)


def test_timm_scheme_initializes_mmdet_backbone(monkeypatch):
    from mmdet.models import ResNet  # Importable only after the plugin.

    timm_model = timm.create_model("resnet18", num_classes=0)
    nn.init.constant_(timm_model.layer4[0].downsample[0].weight, 0.5)
    backbone = ResNet(18, init_cfg=dict(type="Pretrained", checkpoint="timm://resnet18.a1_in1k"))
    monkeypatch.setattr(timm, "create_model", lambda *args, **options: timm_model)
    backbone.init_weights()
    torch.testing.assert_close(backbone.state_dict(), timm_model.state_dict())


def test_unknown_timm_model_error_suggests_disabling_init_cfg():
    with pytest.raises(InputError, match="init_cfg=None"):
        load_checkpoint("timm://no_such_model")
