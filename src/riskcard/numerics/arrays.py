"""Array types. A dataclass field annotated with one is checked when a model file is read."""

from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class _Stored:
    """Tells pydantic to keep an array as nested lists, with null for NaN."""

    dtype: type

    def _read(self, value: Any) -> NDArray[Any]:
        try:
            array = np.array(value, dtype=np.float64)
        except (TypeError, ValueError, OverflowError):
            raise ValueError("expected a regular list of numbers") from None
        if array.ndim == 0 or np.isinf(array).any():
            raise ValueError("expected a list of finite numbers")
        if self.dtype is not np.float64 and not (np.abs(array) < 2**53).all():
            raise ValueError("expected a list of whole numbers")
        return array.astype(self.dtype)

    def __get_pydantic_core_schema__(self, source: Any, handler: Any) -> Any:
        from pydantic_core import core_schema

        return core_schema.no_info_plain_validator_function(
            self._read, serialization=core_schema.plain_serializer_function_ser_schema(np.ndarray.tolist)
        )


Floats = Annotated[NDArray[np.float64], _Stored(np.float64)]
Ints = Annotated[NDArray[np.int64], _Stored(np.int64)]
Flags = Annotated[NDArray[np.bool_], _Stored(np.bool_)]


Z_90, Z_95 = 1.645, 1.959963984540054  # standard errors on each side of a 90% and a 95% interval


def plain(array: Any, dtype: type = np.float64) -> NDArray[Any]:
    """C-ordered and writable, since each other layout would cost the kernels another compilation."""
    if type(array) is np.ndarray and array.dtype == dtype and array.flags.carray:
        return array
    return np.require(array, dtype=dtype, requirements=["C", "W", "E"])


def sigmoid(log_odds: Floats) -> Floats:
    """The logistic function, equation (1)."""
    return 1.0 / (1.0 + np.exp(-np.clip(log_odds, -700.0, 700.0)))


def logit(risk: Any) -> Any:
    """Log-odds; infinite at 0 and 1."""
    with np.errstate(divide="ignore"):
        return np.log(risk) - np.log1p(-risk)
