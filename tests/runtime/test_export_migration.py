"""Exports of every released format load, and keep their behavior.

Each file in tests/fixtures/export_metadata holds the output names and the unmodified metadata of
the lite.onnx that was bundled at the commit that it names.
"""

import dataclasses
import json
from pathlib import Path

import numpy as np
import pytest

from holotext_mm import Detector, InputError
from holotext_mm.method.pipeline import DetectionPipeline
from holotext_mm.method.registry import COMPONENTS, DECODERS, SCALES
from holotext_mm.runtime.export_format import (
    FORMAT_VERSION,
    deserialize_pipeline,
    serialize_pipeline,
)
from holotext_mm.runtime.export_migration import UPGRADE_STEPS
from tests.support.stored_formats import (
    LINE_KERNELS,
    WORD_KERNELS,
    draw_kernel_image,
    write_tiny_export,
)

FIXTURE_DIRECTORY = Path(__file__).parents[1] / "fixtures"
FUSION_OPTIONS = dict(trust=[[4, 0.4], [50, 1]], doubt=0.31, tiny=0.22, sure=0.73)
MIGRATED_FUSION_OPTIONS = dict(
    height_weights=[[4, 0.4], [50, 1]],
    max_quality_deficit=0.31,
    small_height_ratio=0.22,
    small_quality_thr=0.73,
)


def read_fixture(format_version):
    path = FIXTURE_DIRECTORY / f"export_metadata/format_{format_version}.json"
    return json.loads(path.read_text())


def load_pipeline(metadata):
    return deserialize_pipeline(json.dumps(metadata), "model.onnx")


def load_fixture_pipeline(format_version):
    return load_pipeline(read_fixture(format_version)["metadata"])


def compute_bounds(instances):
    return np.array([[*item.polygon.min(0), *item.polygon.max(0)] for item in instances])


# Each format expands a kernel by a different amount for the same predicted margin of 6 pixels.
@pytest.mark.parametrize(
    ("format_version", "expansion"), [(1, 6.07), (2, 6.07), (3, 6.525), (4, 6.18), (5, 5.73)]
)
def test_released_export_detects_text_at_expected_position(format_version, expansion, tmp_path):
    fixture = read_fixture(format_version)
    assert fixture["metadata"]["format"] == format_version
    path = write_tiny_export(tmp_path / "old.onnx", fixture["metadata"], fixture["output_names"])
    result = Detector(path)(draw_kernel_image())
    offsets = expansion * np.array([-1, -1, 1, 1])
    assert compute_bounds(result.words) == pytest.approx(WORD_KERNELS + offsets, abs=0.01)
    assert compute_bounds(result.lines) == pytest.approx(LINE_KERNELS + offsets, abs=0.01)
    assert [len(word.chars) for word in result.words] == [5, 4, 6]
    assert all(abs(word.angle) < 0.1 for word in result.words)


def test_format_1_uses_word_score_on_uniform_background():
    decoder = load_fixture_pipeline(1).decoder
    expected = dict(word_thr=0.4, line_thr=0.35, word_score=0.76, line_score=0.68, grow=1.02)
    assert vars(decoder).items() >= (expected | dict(plain_score=0.76)).items()
    assert load_fixture_pipeline(2).decoder.plain_score == 0.57


@pytest.mark.parametrize("format_version", range(1, 6))
def test_features_are_disabled_in_formats_that_predate_them(format_version):
    pipeline = load_fixture_pipeline(format_version)
    assert pipeline.scales.correct_orientation == (format_version >= 3)
    assert pipeline.decoder.relief == (0.4 if format_version >= 4 else 0)
    assert pipeline.scales.coarse_trigger_height == (42 if format_version >= 5 else 0)
    assert pipeline.decoder.gutters == (format_version >= 5)
    assert pipeline.scales.retry_area_ratio == 0


def test_format_3_does_not_scale_margin_of_2_5_pixels():
    decoder = load_fixture_pipeline(3).decoder
    assert decoder.grow * 2.5 - decoder.inset == pytest.approx(2.5)


@pytest.mark.parametrize(
    ("scales_type", "old_options", "expected"),
    [
        ("FixedScales", {}, {}),
        ("SlidingWindows", {}, {}),
        (
            "AdaptiveScales",
            dict(small=13, turn=False, trace=0.27, enlarged=123456, hint=37),
            dict(
                small_text_height=13,
                correct_orientation=False,
                region_thr=0.27,
                max_upscaled_pixels=123456,
                coarse_trigger_height=37,
                backtrack=False,
                retry_area_ratio=0,
            ),
        ),
    ],
)
def test_format_5_values_move_to_renamed_fields(scales_type, old_options, expected):
    components = dict(
        scales=dict(type=scales_type, **FUSION_OPTIONS, **old_options),
        decoder=dict(type="CoreGrowth", levelling=0.11, plain=0.07),
    )
    pipeline = load_pipeline(dict(format=5, system=components))
    assert pipeline.scales == COMPONENTS[scales_type](**MIGRATED_FUSION_OPTIONS, **expected)
    assert pipeline.decoder == COMPONENTS["KernelExpansion"](
        snap_tolerance=0.11, max_background_variation=0.07
    )


@pytest.mark.parametrize(
    "options",
    json.loads((FIXTURE_DIRECTORY / "export_metadata/format_5_components.json").read_text()),
    ids=lambda options: options["type"],
)
def test_every_format_5_component_loads_with_all_its_values(options):
    # Only the class and field names matter here, so any role will do.
    components = dict(scales=options, decoder=dict(type="CoreGrowth"))
    component = load_pipeline(dict(format=5, system=components)).scales
    loaded_values = list(dataclasses.asdict(component).values())
    assert all(value in loaded_values for name, value in options.items() if name != "type")


@pytest.mark.parametrize("scales_type", SCALES)
@pytest.mark.parametrize("decoder_type", DECODERS)
def test_current_format_round_trips(scales_type, decoder_type):
    pipeline = DetectionPipeline(
        scales_type(), decoder_type(), COMPONENTS["BackgroundSuppression"]()
    )
    metadata_json = serialize_pipeline(pipeline)
    assert json.loads(metadata_json)["format"] == FORMAT_VERSION
    assert serialize_pipeline(deserialize_pipeline(metadata_json, "model.onnx")) == metadata_json


def test_every_format_has_an_upgrade_step():
    assert list(UPGRADE_STEPS) == list(range(2, FORMAT_VERSION + 1))


def test_newer_format_is_rejected(tmp_path):
    path = write_tiny_export(tmp_path / "new.onnx", dict(format=FORMAT_VERSION + 1, system={}))
    with pytest.raises(
        InputError, match=f"needs a newer holotext-mm.* format {FORMAT_VERSION + 1}"
    ):
        Detector(path)
