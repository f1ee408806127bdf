"""Let a loop over a plugin's formula use vector instructions, which calls of the C library prevent.

The formula is compiled with these functions in place of NumPy's and `math`'s. Each is good to
fourteen digits, less what the rounding of a large argument takes.
"""

# numba has no usable types, and this module is made of its decorators.
# mypy: allow-untyped-decorators, disable-error-code="attr-defined"

import functools
import math
import types
from typing import Any, cast

import numba
import numpy as np
from numba.extending import overload, register_jitable

from coalkit.kernels.compiler.jit import OPTIONS, Function

_INLINED = OPTIONS | {"forceinline": True}
# Taylor's series of 2^x and of sin(πx) / x, for x up to a half.
_POWER_OF_TWO = tuple(math.log(2) ** n / math.factorial(n) for n in range(12))
_SINE = tuple((-1) ** (n // 2) * math.pi**n / math.factorial(n) for n in range(1, 24, 2))
# Those of (e^x − 1) / x, for x up to a third; and of log((1 + x) / (1 − x)) / x, in x².
_RISE = tuple(1 / math.factorial(n + 1) for n in range(12))
_LOG_ODDS = tuple(2 / (2 * n + 1) for n in range(12))
_LOG_2, _HALF_ROOT_2_BITS = math.log(2), int(np.float64(0.5**0.5).view(np.int64))
_LOG2_E, _PER_PI = 1 / math.log(2), 1 / math.pi
_BEYOND_RANGE, _EXPONENT_BIAS, _FRACTION_BITS = 1100.0, 1023, 52


def inlined(function: Function) -> Function:
    """Mark a kernel that must become part of the loop that calls it."""
    return cast(Function, register_jitable(**_INLINED)(function))


@inlined
def _polynomial(terms: tuple[float, ...], x: float) -> float:
    """Estrin's scheme for twelve terms, whose parts need not wait for each other."""
    square = x * x
    low = terms[0] + terms[1] * x + (terms[2] + terms[3] * x) * square
    middle = terms[4] + terms[5] * x + (terms[6] + terms[7] * x) * square
    high = terms[8] + terms[9] * x + (terms[10] + terms[11] * x) * square
    return low + (middle + high * (square * square)) * (square * square)


@inlined
def _two_to(whole: int) -> Any:
    return np.int64((whole + _EXPONENT_BIAS) << _FRACTION_BITS).view(np.float64)


@inlined
def _sine_of_half_turns(x: float) -> Any:
    whole = np.rint(x)
    sine = (x - whole) * _polynomial(_SINE, (x - whole) * (x - whole))
    return sine if 2 * np.rint(whole / 2) == whole else -sine


def _exp(x: Any) -> Any:
    power = x * _LOG2_E
    bounded = power if abs(power) < _BEYOND_RANGE else math.copysign(_BEYOND_RANGE, power)
    whole = np.rint(bounded)
    # In two factors, the result overflows and underflows as it should.
    half = int(whole) >> 1
    result = (
        _polynomial(_POWER_OF_TWO, bounded - whole) * _two_to(half) * _two_to(int(whole) - half)
    )
    return x if math.isnan(x) else result


def _expm1(x: Any) -> Any:
    near_zero, elsewhere = x * _polynomial(_RISE, x), _exp(x) - 1
    return near_zero if abs(x) < 1 / 3 else elsewhere


def _log1p(x: Any) -> Any:
    """Split 1 + x into a power of two, and a rest that is within a factor of √2 of 1."""
    bits = np.float64(1 + x).view(np.int64)
    whole = (bits - _HALF_ROOT_2_BITS) >> _FRACTION_BITS
    excess = np.int64(bits - (whole << _FRACTION_BITS)).view(np.float64) - 1 if whole else x
    ratio = excess / (2 + excess)
    result = whole * _LOG_2 + ratio * _polynomial(_LOG_ODDS, ratio * ratio)
    at_the_edge = -math.inf if x == -1 else x if x > 0 else math.nan
    return result if -1 < x < math.inf else at_the_edge


def _sin(x: Any) -> Any:
    return _sine_of_half_turns(x * _PER_PI)


def _cos(x: Any) -> Any:
    return _sine_of_half_turns(x * _PER_PI + 0.5)


def _where(condition: Any, chosen: Any, other: Any) -> Any:
    return chosen if condition else other


@overload(_where, jit_options=_INLINED)
def _choose_where(condition: Any, chosen: Any, other: Any) -> Any:
    def as_usual(condition: Any, chosen: Any, other: Any) -> Any:
        return np.where(condition, chosen, other)

    has_array = any(isinstance(each, numba.types.Array) for each in (condition, chosen, other))
    return as_usual if has_array else _where


def _overload_of_number(own: Any, usual: Any) -> None:
    @overload(own, jit_options=_INLINED)
    def choose(x: Any) -> Any:
        def as_usual(x: Any) -> Any:
            return usual(x)

        return own if x == numba.float64 else as_usual


_OF_NUMBERS = {"exp": _exp, "expm1": _expm1, "log1p": _log1p, "sin": _sin, "cos": _cos}
_STAND_INS = _OF_NUMBERS | {"where": _where}
for _name, _own in _OF_NUMBERS.items():
    _overload_of_number(_own, getattr(np, _name))


@functools.cache
def _module_for(module: types.ModuleType) -> types.ModuleType:
    copy = types.ModuleType(f"{module.__name__}_in_lanes")
    vars(copy).update(vars(module) | _STAND_INS | {"__name__": copy.__name__})
    return copy


@functools.cache
def in_lanes(function: types.FunctionType) -> Any:
    """Return a kernel that does what the function does to one number."""
    modules = {
        name: _module_for(value)
        for name, value in function.__globals__.items()
        if value is np or value is math
    }
    names = function.__globals__ | modules
    return inlined(
        types.FunctionType(
            function.__code__, names, None, function.__defaults__, function.__closure__
        )
    )
