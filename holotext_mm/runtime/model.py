"""An exported model: one ONNX file with the network and the options of its detection pipeline."""

import os
from pathlib import Path

import numpy as np

from holotext_mm.errors import InputError
from holotext_mm.paths import BUNDLED_MODELS
from holotext_mm.runtime.export_format import METADATA_KEY, deserialize_pipeline
from holotext_mm.runtime.session import Session


class ExportedModel:
    """A file written by `holotext export`, loaded into ONNX Runtime.

    Args:
        path: The ONNX file.
        device: "cpu", "cuda" or "cuda:N".
        threads: The number of CPU threads, or None for all usable cores.

    Attributes:
        session: The ONNX Runtime session.
        pipeline: The scales, decoder and refiner. Call it with an image and `run_network`.
        output_names: The names of the maps that the network predicts.

    Raises:
        InputError: The file is unreadable, is not an export, or has a newer format.
    """

    def __init__(self, path: str | os.PathLike[str], device: str, threads: int | None) -> None:
        try:
            self.session = Session(Path(path).read_bytes(), device, threads)
            inference_session = self.session.inference_session
        except (InputError, MemoryError, ImportError):
            raise
        except OSError as error:
            message = f"{path}: {error.strerror}"
            if not Path(path).suffix:  # Probably a misspelled model name.
                message += f". The bundled models are {' and '.join(BUNDLED_MODELS)}"
            raise InputError(message) from error
        except Exception as error:  # ONNX Runtime's errors have no common base class.
            raise InputError(f"{path} is not an ONNX file. See `holotext export`") from error

        metadata_json = inference_session.get_modelmeta().custom_metadata_map.get(METADATA_KEY)
        if metadata_json is None:
            raise InputError(f"{path} was not written by `holotext export`")
        self.pipeline = deserialize_pipeline(metadata_json, str(path))
        self.output_names = [output.name for output in inference_session.get_outputs()]

    def run_network(self, image: np.ndarray) -> dict[str, np.ndarray]:
        """Run the network. This method is a `method.maps.Network`.

        Args:
            image: (H, W, 3) RGB uint8. H and W are multiples of 32.

        Returns:
            The (h, w) float32 layers of `method.maps.Maps`, by name.
        """
        return dict(zip(self.output_names, self.session.run(image=np.ascontiguousarray(image))))
