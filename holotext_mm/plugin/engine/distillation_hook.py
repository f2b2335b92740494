"""Loading and saving the detectors inside a Distiller."""

from pathlib import Path
from typing import Any

import torch
from mmengine.dist import master_only
from mmengine.hooks import Hook
from mmengine.model import is_model_wrapper
from mmocr.registry import HOOKS

from holotext_mm.errors import InputError
from holotext_mm.io.atomic_write import write_atomically
from holotext_mm.plugin.engine.checkpoints import load_weights
from holotext_mm.plugin.models.distillation import Distiller


def _get_distiller(runner: Any) -> Distiller:
    return runner.model.module if is_model_wrapper(runner.model) else runner.model


@HOOKS.register_module()
class StudentCheckpointHook(Hook):
    """Loads the detectors of a Distiller before training, and saves each student after it.

    A student is saved in the work directory as `<name>_iter_<iteration>.pth`, which its own config
    can test, export or fine-tune.

    Args:
        teacher: Path of the teacher's checkpoint.
        students: Path of each student's initial checkpoint, by name. A student that is not listed
            keeps its config's initialization. A resumed run ignores these.
    """

    def __init__(self, teacher: str, students: dict[str, str] | None = None) -> None:
        self.teacher_path, self.student_paths = teacher, students or {}

    def before_train(self, runner: Any) -> None:
        distiller = _get_distiller(runner)
        if unknown_names := sorted(self.student_paths.keys() - distiller.students.keys()):
            raise InputError(
                f"StudentCheckpointHook: students must be among {list(distiller.students)}, "
                f"got {unknown_names}"
            )
        load_weights(distiller.teacher, self.teacher_path)
        if runner.iter == 0:
            for name, path in self.student_paths.items():
                load_weights(distiller.students[name], path)

    @master_only
    def after_train(self, runner: Any) -> None:
        for name, student in _get_distiller(runner).students.items():
            state_dict = {key: tensor.cpu() for key, tensor in student.state_dict().items()}
            path = Path(runner.work_dir, f"{name}_iter_{runner.iter}.pth")
            with write_atomically(path) as temporary_path:
                torch.save(dict(meta={}, state_dict=state_dict), temporary_path)
