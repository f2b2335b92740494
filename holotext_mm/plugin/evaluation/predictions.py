"""The evaluator component behind `holotext test --save-preds`."""

import pickle

from mmengine.evaluator import DumpResults
from mmocr.registry import METRICS

from holotext_mm.io.atomic_write import write_bytes


@METRICS.register_module()
class SavePredictions(DumpResults):
    """mmengine's `DumpResults`, with the pickle file written atomically.

    Args:
        out_file_path: Path of the output file, which must end in `.pkl` or `.pickle`.
        collect_device: "cpu" or "gpu", the device for gathering results from all processes.
        collect_dir: Directory for the temporary files of gathering on the CPU.
    """

    def compute_metrics(self, results: list) -> dict:
        write_bytes(self.out_file_path, pickle.dumps(results))
        return {}
