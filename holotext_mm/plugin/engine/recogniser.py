"""An adapter that lets `Reader(recogniser=...)` use MMOCR's text recognizers."""

import math
from typing import Any

import numpy as np
from mmocr.apis import TextRecInferencer


class MMOCRRecogniser:
    """Recognizes text crops with MMOCR's `TextRecInferencer`.

    Args:
        *args: Positional arguments of `TextRecInferencer`: a model name or config, and weights.
        batch_size: Crops per forward pass.
        **options: Keyword arguments of `TextRecInferencer`.
    """

    def __init__(self, *args: Any, batch_size: int = 32, **options: Any) -> None:
        self._inferencer = TextRecInferencer(*args, **options)
        self._batch_size = batch_size

    def __call__(self, crops: list[np.ndarray]) -> list[tuple[str, float]]:
        """Return the text and the mean character score of each (H, W, 3) RGB crop."""
        bgr_crops = [np.ascontiguousarray(crop[..., ::-1]) for crop in crops]
        output = self._inferencer(
            bgr_crops, batch_size=self._batch_size, progress_bar=False, return_datasamples=True
        )
        texts = [sample.pred_text for sample in output["predictions"]]
        return [(text.item, math.fsum(text.score) / max(len(text.score), 1)) for text in texts]
