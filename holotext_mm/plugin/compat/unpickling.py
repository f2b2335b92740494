"""A replacement for `torch.load` that reads mmengine's checkpoints without executing code.

torch's `weights_only` mode rejects the objects in a standard mmengine checkpoint. Allowing them is
unsafe: with the real `getattr` a file can reach any function, and with the real `ndarray` it can
forge pointers. Their pickled names therefore resolve to stubs that only hold data.
"""

import codecs
import io
import os
import pickle
import re
from collections import Counter, OrderedDict
from types import SimpleNamespace
from typing import Any, BinaryIO

import numpy as np
import torch
from torch import serialization

from holotext_mm.errors import InputError

# Before 2.6, torch executes checkpoints by default. Its `weights_only` mode accepts no stubs
# there, and still executes TorchScript files and tar archives.
TORCH_HAS_SAFE_LOADER = torch.__version__ >= "2.6"


class _Stub:
    """Accepts any arguments and state from a pickle. After loading, `value` replaces it."""

    value: Any = None

    def __init__(self, *args: Any) -> None:
        pass

    def __setstate__(self, state: Any) -> None:
        pass


class _DtypeStub(_Stub):
    def __init__(self, type_code: str, *args: Any) -> None:
        if not re.fullmatch(r"[biufcSU]\d+", type_code):
            raise InputError("rejected: it contains a NumPy array of objects or records")
        self.value = np.dtype(type_code)

    def __setstate__(self, state: tuple) -> None:
        self.value = self.value.newbyteorder(state[1])


class _ArrayStub(_Stub):
    def __setstate__(self, state: tuple) -> None:
        shape, dtype, is_fortran_order, buffer = state[-4:]
        elements = np.frombuffer(buffer, dtype.value)
        self.value = elements.reshape(shape, order="F" if is_fortran_order else "C").copy()


def _decode_scalar(dtype: _DtypeStub, buffer: bytes) -> Any:
    return np.frombuffer(buffer, dtype.value).item()


_NUMPY_MODULES = ("numpy.core.multiarray", "numpy._core.multiarray")  # NumPy 1 and NumPy 2.
# Pairs of a stub and the pickled name that resolves to it, as `safe_globals` takes them.
_STUBS = [
    (_Stub, "mmengine.logging.history_buffer.HistoryBuffer"),
    (_Stub, "builtins.getattr"),  # A HistoryBuffer pickles its methods with it.
    (OrderedDict, "mmengine.config.config.ConfigDict"),
    (bytes, "builtins.bytes"),  # The buffer of an empty array.
    (_DtypeStub, "numpy.dtype"),
    (_ArrayStub, "numpy.ndarray"),
    *((_ArrayStub, f"{module}._reconstruct") for module in _NUMPY_MODULES),
    *((_decode_scalar, f"{module}.scalar") for module in _NUMPY_MODULES),
]
# The subset of the default `weights_only` allowlist that checkpoints need.
_SAFE_GLOBALS = {
    "builtins.set": set,
    "collections.Counter": Counter,
    "collections.OrderedDict": OrderedDict,
    "_codecs.encode": codecs.encode,  # Bytes are pickled with it.
    "torch.Size": torch.Size,
    "torch.device": torch.device,
    "torch._utils._rebuild_parameter": torch._utils._rebuild_parameter,
    "torch._utils._rebuild_tensor_v2": torch._utils._rebuild_tensor_v2,
    **{str(dtype): dtype for dtype in vars(torch).values() if type(dtype) is torch.dtype},
}


class _RestrictedUnpickler(pickle._Unpickler):
    """For torch before 2.6. It extends the Python unpickler, as the C one cannot restrict BUILD."""

    def find_class(self, module: str, name: str) -> Any:
        allowed_globals = _SAFE_GLOBALS | {pickled_name: stub for stub, pickled_name in _STUBS}
        qualified_name = f"{'builtins' if module == '__builtin__' else module}.{name}"
        if qualified_name not in allowed_globals:
            # The same wording as torch's, which `checkpoint_loader` parses.
            raise pickle.UnpicklingError(f"Unsupported GLOBAL {qualified_name}")
        return allowed_globals[qualified_name]

    def _load_build_opcode(self: Any) -> None:
        """Restrict BUILD, which would otherwise also set attributes of a function or a class."""
        if not isinstance(self.stack[-2], _Stub | OrderedDict):
            raise pickle.UnpicklingError("BUILD of something other than data")
        pickle._Unpickler.dispatch[pickle.BUILD[0]](self)

    dispatch = pickle._Unpickler.dispatch | {pickle.BUILD[0]: _load_build_opcode}


def _load_with_restricted_unpickler(file: BinaryIO, map_location: Any) -> Any:
    """Call torch's zip and legacy readers directly, skipping its TorchScript and tar branches."""
    pickle_module = SimpleNamespace(
        Unpickler=_RestrictedUnpickler,
        load=lambda stream, **kwargs: _RestrictedUnpickler(stream, **kwargs).load(),
    )
    if serialization._is_zipfile(file):
        with serialization._open_zipfile_reader(file) as archive:
            return serialization._load(archive, map_location, pickle_module)
    return serialization._legacy_load(io.BytesIO(file.read()), map_location, pickle_module)


def _resolve_stubs(item: Any) -> Any:
    """Replace each stub with its value.

    Containers are copied, because a pickle can shadow the methods of an OrderedDict.
    """
    if isinstance(item, _Stub):
        return item.value
    if type(item) in (list, tuple):
        return type(item)(map(_resolve_stubs, item))
    if not isinstance(item, dict):
        return item
    dict_type = next(base for base in (OrderedDict, Counter, dict) if isinstance(item, base))
    resolved = dict_type({key: _resolve_stubs(value) for key, value in dict.items(item)})
    if hasattr(item, "_metadata"):  # The layer versions of a state dict.
        vars(resolved)["_metadata"] = _resolve_stubs(item._metadata)
    return resolved


def load_safely(
    source: str | os.PathLike | BinaryIO, map_location: Any = None, **ignored_options: Any
) -> Any:
    """Load tensors and plain data like `torch.load`, ignoring the caller's `weights_only`."""
    if isinstance(source, str | os.PathLike):
        with open(source, "rb") as file:
            return load_safely(file, map_location)
    if not TORCH_HAS_SAFE_LOADER:
        return _resolve_stubs(_load_with_restricted_unpickler(source, map_location))
    with serialization.safe_globals(_STUBS):
        # `weights_only` must be explicit, or TORCH_FORCE_NO_WEIGHTS_ONLY_LOAD would disable it.
        return _resolve_stubs(serialization.load(source, map_location, weights_only=True))
