"""tf.train.Example as NumPy arrays. NumPy is imported at the first use."""

from __future__ import annotations

from mleak.gfile import _native, _native_example, errors

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Mapping, Sequence
    from typing import Any, Union

    from _typeshed import ReadableBuffer

    Features = Union[Mapping[str, "FixedLenFeature | VarLenFeature"], Iterable[str], None]
    Described = Union[dict[str, "FixedLenFeature | VarLenFeature | None"], None]

_TYPES = {"int64": "int64", "float32": "float32", "bytes": "bytes", "string": "bytes"}
_numpy: tuple[Any, ...] = ()  # what the parser makes arrays with


def _name_of_type(dtype: object) -> str:
    """Takes NumPy's and TensorFlow's types as well as their names."""
    name = getattr(dtype, "__name__", None) or getattr(dtype, "name", dtype)
    if not isinstance(name, str) or name not in _TYPES:
        raise ValueError(f'an Example holds "int64", "float32" or "bytes", and not {dtype!r}')
    return _TYPES[name]


def invalid(message: str) -> errors.OpError:
    return errors._from_library(errors.INVALID_ARGUMENT, message, kind=_native.ALSO_VALUE_ERROR)


class VarLenFeature:
    """Any number of values of one type. A feature that is missing has none."""

    def __init__(self, dtype: object) -> None:
        self.dtype = _name_of_type(dtype)

    def _fit(self, name: str, values: Any) -> Any:
        if values is not None:
            return values
        return [] if self.dtype == "bytes" else _numpy[0](0, self.dtype)


class FixedLenFeature:
    """Values that fill a shape. Without `default_value`, a feature that is missing is an error."""

    def __init__(self, shape: Sequence[int], dtype: object, default_value: Any = None) -> None:
        import math
        import operator

        self.shape, self.dtype = tuple(map(operator.index, shape)), _name_of_type(dtype)
        if any(size < 0 for size in self.shape):
            raise ValueError(f"the shape {self.shape} is not fixed; use VarLenFeature")
        if self.dtype == "bytes" and len(self.shape) > 1:
            raise ValueError(f"bytes come singly or as a list, and not in the shape {self.shape}")
        self.default_value, self._count = default_value, math.prod(self.shape)
        try:
            self._default = None if default_value is None else self._flatten(default_value)
        except (TypeError, ValueError):
            raise ValueError(
                f"the default_value {default_value!r} is not {self.dtype} that fills the shape {self.shape}"
            ) from None

    def _flatten(self, value: Any) -> Any:
        import numpy

        if self.dtype != "bytes":
            return numpy.broadcast_to(value, self.shape).astype(self.dtype, casting="same_kind").ravel()
        values: Any = numpy.broadcast_to(numpy.array(value, object), self.shape).flat
        return [each.encode() if isinstance(each, str) else bytes(memoryview(each)) for each in values]

    def _fit(self, name: str, values: Any) -> Any:
        if values is None:
            if self._default is None:
                raise invalid(f"the feature {name!r} is missing, and has no default_value")
            values = self._default.copy()
        if len(values) != self._count:
            raise invalid(f"the feature {name!r} has {len(values)} values, but its shape is {self.shape}")
        if len(self.shape) == 1:
            return values
        return values[0] if self.dtype == "bytes" else values.reshape(self.shape)


def described(features: Features) -> Described:
    """Checks `features`, and gives it as a dict, in which None stands for a feature that is only named."""
    if features is None:
        return None
    if isinstance(features, (str, bytes)):
        raise TypeError(f"features must be a list of names or a dict; use [{features!r}]")
    wanted = dict(features.items()) if hasattr(features, "items") else dict.fromkeys(features)
    for name, feature in wanted.items():
        if feature is not None and not isinstance(feature, (FixedLenFeature, VarLenFeature)):
            raise TypeError(f"{name!r} needs gfile's FixedLenFeature or VarLenFeature, and not {feature!r}")
    return wanted


def _load_numpy() -> tuple[Any, ...]:
    global _numpy
    import numpy

    _numpy = (numpy.empty, numpy.dtype("float32"), numpy.dtype("int64"))
    return _numpy


def parse_described(record: bytes, wanted: Described) -> dict[str, Any]:
    numpy = _numpy or _load_numpy()
    try:
        found = _native_example.parse(record, wanted, numpy)
    except ValueError as error:
        reason = "a feature's name is not UTF-8" if isinstance(error, UnicodeError) else error
        raise invalid(f"this is not a tf.train.Example: {reason}") from None
    if wanted is None:
        return found
    result = {}
    for name, feature in wanted.items():
        values = found.get(name)
        if feature is None and name not in found:
            raise invalid(f"the feature {name!r} is missing")
        if feature is not None and values is not None:
            dtype = "bytes" if isinstance(values, list) else "int64" if values.itemsize == 8 else "float32"
            if dtype != feature.dtype:
                raise invalid(f"the feature {name!r} holds {dtype}, and not {feature.dtype}")
        result[name] = values if feature is None else feature._fit(name, values)
    return result


def parse_example(record: ReadableBuffer, features: Features = None) -> dict[str, Any]:
    """The features of one serialized tf.train.Example: arrays of int64 or float32, and lists of bytes.

    `features` is None for all of them, a list of names, or a dict of FixedLenFeature and VarLenFeature. A
    record that is malformed or does not fit is an InvalidArgumentError, which is also a ValueError.
    """
    data = record if isinstance(record, bytes) else memoryview(record).tobytes()
    return parse_described(data, described(features))
