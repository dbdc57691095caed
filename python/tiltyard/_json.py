"""Serialization of Python values to the JSON that the native module parses."""

import json
import os
from collections.abc import Iterable, Mapping
from typing import Any

from ._native import InputError

StrPath = str | os.PathLike[str]


def encode_json(value: object, *, allow_nan: bool = False) -> str:
    """Serializes `value`, which may also contain paths, numpy values, mappings and iterables."""
    try:
        return json.dumps(value, default=_convert_to_builtin, allow_nan=allow_nan)
    except (TypeError, ValueError) as error:
        raise InputError(f"{error}; expected finite numbers, strings, paths, lists and dicts") from None


def _convert_to_builtin(value: Any) -> object:
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if hasattr(value, "tolist"):
        return value.tolist()
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, Iterable):
        return list(value)
    raise TypeError(f"cannot serialize {value!r:.80}")
