"""The decoders of `method` as MMOCR postprocessors. Scales and refiners are registered directly."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
import torch
from mmengine.structures import InstanceData
from mmocr.registry import MODELS, TASK_UTILS
from mmocr.structures import TextDetDataSample

from holotext_mm.method.cores.decoder import KernelExpansion
from holotext_mm.method.geometry.point_order import normalize_point_order
from holotext_mm.method.geometry.polygons import EMPTY_QUADS, compute_angles
from holotext_mm.method.holistic.decoder import GraphPartition
from holotext_mm.method.layout.reading_order import arrange_layout
from holotext_mm.method.maps import MEAN_RGB, Maps
from holotext_mm.method.pipeline import DetectionPipeline
from holotext_mm.method.registry import REFINERS, SCALES
from holotext_mm.method.structures import Decoder, Layout, TextInstance
from holotext_mm.method.suppression.lines import LineFormation
from holotext_mm.method.validation import check_value_choice
from holotext_mm.plugin.models.maps import Activation, resize_maps, wrap_probability_map

Samples = Sequence[TextDetDataSample]

for component_type in (*SCALES, *REFINERS):
    TASK_UTILS.register_module(module=component_type)


class MapPostprocessor:
    """Decodes named maps and stores the words or lines on each data sample.

    `pred_instances` gets `polygons`, `scores`, `angles` in degrees, and `chars`, which holds an
    (n, 4, 2) array of character boxes per instance. With a refiner, `pred_strokes` is the (H, W)
    stroke confidence map.

    Args:
        decoder: Converts `Maps` to a `Layout`.
        level: The instances to output: "word" or "line".
        text_repr_type: "poly" for polygons that follow curved text, or "quad" for quadrilaterals.
    """

    def __init__(self, decoder: Decoder, level: str, text_repr_type: str) -> None:
        type_name = type(self).__name__
        check_value_choice(f"{type_name}: level", level, ("word", "line"))
        check_value_choice(f"{type_name}: text_repr_type", text_repr_type, ("poly", "quad"))
        self.decoder = decoder
        self.level = level
        self.outputs_quads = text_repr_type == "quad"
        self.activate: Activation = wrap_probability_map  # `connect_head` sets the head's.

    def __call__(self, outputs: Any, samples: Samples, training: bool = False) -> Samples:
        """Decode a batch of head outputs at one scale, as MMOCR's heads request.

        A head has no access to the image, so the decoder receives a blank one.
        """
        padded_size = samples[0].batch_input_shape
        batch_layers = self.activate(outputs, padded_size)
        blank_image = np.full((*padded_size, 3), MEAN_RGB, np.uint8)
        for index, sample in enumerate(samples):
            layers = {
                name: layer[index].detach().float().cpu().numpy()
                for name, layer in batch_layers.items()
            }
            height, width = sample.img_shape[:2]
            unpadded_image = blank_image[:height, :width]
            layout = self._decode_single_scale(Maps(blank_image, layers), unpadded_image)
            self.store_predictions(layout, sample)
        return samples

    def _decode_single_scale(self, maps: Maps, unpadded_image: np.ndarray) -> Layout:
        """Run a DetectionPipeline on maps that the network has already computed."""
        pipeline = DetectionPipeline(lambda image, network, decode: decode(maps), self.decoder)
        return pipeline(unpadded_image, lambda image: maps.layers)

    def select_instances(self, layout: Layout) -> list[TextInstance]:
        """Return the words or the lines of `layout`, according to `level`, in reading order."""
        words, lines, _ = arrange_layout(
            layout.convert_to_quads() if self.outputs_quads else layout
        )
        return words if self.level == "word" else lines

    def store_predictions(self, layout: Layout, sample: TextDetDataSample) -> None:
        """Set `sample.pred_instances` from `layout`, in the coordinates of the original image."""
        inverse_scale = 1 / np.array(sample.get("scale_factor", (1, 1)))  # Undoes a Resize step.
        instances = [
            instance.scale_coordinates(inverse_scale) for instance in self.select_instances(layout)
        ]
        polygons = [instance.polygon for instance in instances]
        sample.pred_instances = InstanceData(
            polygons=[polygon.astype(np.float32).ravel() for polygon in polygons],
            scores=torch.tensor([instance.score for instance in instances], dtype=torch.float32),
            angles=torch.tensor(compute_angles(polygons), dtype=torch.float32),
            chars=[instance.chars.astype(np.float32) for instance in instances],
        )
        if layout.strokes is not None:
            sample.pred_strokes = cv2.resize(layout.strokes, sample.ori_shape[::-1])


def convert_polygons_to_layout(polygons: Sequence[Any], scores: Any, min_score: float) -> Layout:
    """Return MMOCR's detections that score >= `min_score` as words, in standard point order."""
    return Layout(
        [
            TextInstance(polygon, float(score), EMPTY_QUADS)
            for polygon, score in zip(map(normalize_point_order, polygons), scores, strict=True)
            if polygon is not None and score >= min_score
        ]
    )


@dataclass
class _RegionDecoder:
    """A `Decoder` that runs an MMOCR-style postprocessor on the region map of one scale."""

    postprocessor: Any
    min_score: float = -np.inf

    def __call__(self, maps: Maps) -> Layout:
        size = maps.image.shape[:2]
        shapes = dict.fromkeys(("ori_shape", "img_shape", "batch_input_shape"), size)
        sample = TextDetDataSample(metainfo=dict(shapes, scale_factor=(1, 1)))
        region = torch.from_numpy(maps.upsample_layer("region"))[None]
        (sample,) = self.postprocessor(region, [sample])
        detections = sample.pred_instances
        return convert_polygons_to_layout(detections.polygons, detections.scores, self.min_score)


class RegionPostprocessor(MapPostprocessor):
    """Adapter that passes the (N, H, W) region map to an MMOCR-style postprocessor, like DBHead.

    Args:
        postprocessor: The postprocessor to wrap.
    """

    def __init__(self, postprocessor: Any) -> None:
        text_repr_type = getattr(postprocessor, "text_repr_type", "poly")
        super().__init__(_RegionDecoder(postprocessor), "word", text_repr_type)
        self.postprocessor = postprocessor

    def __call__(self, outputs: Any, samples: Samples, training: bool = False) -> Samples:
        size = samples[0].batch_input_shape
        region = resize_maps(self.activate(outputs, size)["region"][:, None], size)[:, 0]
        return self.postprocessor(region, samples, training)


class LayoutPostprocessor(MapPostprocessor):
    """Base class for a postprocessor that builds its decoder from config options.

    Attributes:
        DECODER: The decoder's class. Its instances convert `Maps` to a `Layout`.
        NEEDS: The maps that the decoder requires in addition to "region".

    Args:
        level: The instances to output: "word" or "line".
        text_repr_type: "poly" for polygons that follow curved text, or "quad" for quadrilaterals.
        **options: Arguments of `DECODER`.
    """

    DECODER: type
    NEEDS: tuple[str, ...] = ()

    def __init__(self, level: str = "word", text_repr_type: str = "poly", **options: Any) -> None:
        super().__init__(self.DECODER(**options), level, text_repr_type)


@MODELS.register_module()
class GraphPartitionPostprocessor(LayoutPostprocessor):
    """Groups characters into words and lines by the graph partition of Yao et al.

    Args:
        level: The instances to output: "word" or "line".
        text_repr_type: "poly" for polygons that follow curved text, or "quad" for quadrilaterals.
        **options: The options of `GraphPartition`.
    """

    DECODER = GraphPartition


@MODELS.register_module()
class LineFormationPostprocessor(LayoutPostprocessor):
    """Groups characters into words and lines by the text line formation of Wang et al.

    Args:
        level: The instances to output: "word" or "line".
        text_repr_type: "poly" for polygons that follow curved text, or "quad" for quadrilaterals.
        **options: The options of `LineFormation`.
    """

    DECODER = LineFormation


@MODELS.register_module()
class CorePostprocessor(LayoutPostprocessor):
    """Expands the word and line kernels that CoreHead predicts by their predicted margins.

    Args:
        level: The instances to output: "word" or "line".
        text_repr_type: "poly" for polygons that follow curved text, or "quad" for quadrilaterals.
        **options: The options of `KernelExpansion`.
    """

    DECODER = KernelExpansion
    NEEDS = ("word", "line", "char", "word_margin", "line_margin", "cos", "sin")
