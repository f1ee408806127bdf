"""Turn a function of valid single numbers into one that checks and broadcasts its arguments."""

import functools
import inspect
from collections.abc import Callable
from typing import Any, ParamSpec, Protocol, TypeVar, cast, overload

import numpy as np

from coalkit.errors import CoalkitError
from coalkit.theory.core.domains import Domain
from coalkit.theory.core.law import arranged

Arguments = ParamSpec("Arguments")
Answer_co = TypeVar("Answer_co", covariant=True)


class Formula(Protocol[Arguments, Answer_co]):
    """Gives its declared type for single numbers, and an array of those for arrays."""

    @overload
    def __call__(self, *args: Arguments.args, **kwargs: Arguments.kwargs) -> Answer_co: ...
    @overload
    def __call__(self, *args: Any, **kwargs: Any) -> Any: ...


def formula(function: Callable[Arguments, Answer_co]) -> Formula[Arguments, Answer_co]:
    """Check each argument against the `Domain` in its annotation, and broadcast over numbers."""
    signature = inspect.signature(function)
    domains: dict[str, Domain] = {
        name: parameter.annotation.__metadata__[0]
        for name, parameter in signature.parameters.items()
        if hasattr(parameter.annotation, "__metadata__")
    }

    @functools.wraps(function)
    def checked(*args: Any, **kwargs: Any) -> Any:
        given = signature.bind(*args, **kwargs).arguments
        arrays = {}
        for name in [name for name in given if name in domains]:
            given[name] = domains[name].check(name, given[name])
            if not domains[name].ndim:
                arrays[name] = given.pop(name)
        return _for_each(functools.partial(function, **given), arrays)

    return cast(Formula[Arguments, Answer_co], checked)


def _for_each(function: Callable[..., Any], arrays: dict[str, Any]) -> Any:
    if not any(array.ndim for array in arrays.values()):
        return function(**{name: array.item() for name, array in arrays.items()})
    try:
        columns = np.broadcast_arrays(*arrays.values())
    except ValueError:
        shapes = ", ".join(f"{name} {array.shape}" for name, array in arrays.items() if array.ndim)
        raise CoalkitError(f"the shapes of {shapes} do not broadcast together") from None
    points = list(zip(*(column.ravel().tolist() for column in columns), strict=True))
    distinct = {point: function(**dict(zip(arrays, point, strict=True))) for point in set(points)}
    return arranged([distinct[point] for point in points], columns[0].shape)
