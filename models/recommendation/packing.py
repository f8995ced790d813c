"""Fitted models as npz bytes. A model is a dataclass of arrays, dense or sparse, and of models."""

import io
from collections.abc import Iterator
from dataclasses import fields, is_dataclass
from typing import Any, TypeVar

import numpy as np
from scipy.sparse import csr_array

T = TypeVar("T")


def pack(model: Any) -> bytes:
    np.savez(file := io.BytesIO(), allow_pickle=False, **dict(_arrays(model, "model")))
    return file.getvalue()


def unpack(kind: type[T], stored: bytes) -> T:
    arrays = np.load(io.BytesIO(stored), allow_pickle=False)

    def read(kind: Any, name: str) -> Any:
        if kind is csr_array:
            parts = tuple(arrays[f"{name}.{part}"] for part in ("data", "indices", "indptr"))
            return csr_array(parts, tuple(arrays[f"{name}.shape"]))
        if isinstance(kind, type) and is_dataclass(kind):
            return kind(*(read(field.type, f"{name}.{field.name}") for field in fields(kind)))
        return arrays[name]

    model: T = read(kind, "model")
    return model


def _arrays(value: Any, name: str) -> Iterator[tuple[str, np.ndarray]]:
    if isinstance(value, csr_array):
        yield f"{name}.data", value.data.astype(np.float32)
        for part in ("indices", "indptr", "shape"):
            yield f"{name}.{part}", np.asarray(getattr(value, part), np.int32)
    elif is_dataclass(value):
        for field in fields(value):
            yield from _arrays(getattr(value, field.name), f"{name}.{field.name}")
    else:
        yield name, value
