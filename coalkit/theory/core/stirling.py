"""Pieces of Stirling's series, for compiled code that needs ratios of gamma functions."""

import math
from typing import Any

from coalkit.kernels import kernel

#: From here on, seven terms of the series are exact in double precision.
LARGE = 10


@kernel
def stirling_remainder(x: Any) -> Any:
    """Return log Γ(x) − (x − 1/2) log x + x − log(2π) / 2, for real or complex x beyond LARGE."""
    inverse = x.conjugate() * (1 / (x.real * x.real + x.imag * x.imag))
    y = inverse * inverse
    series = 1 / 1188 + y * (-691 / 360360 + y * (1 / 156))
    return inverse * (1 / 12 + y * (-1 / 360 + y * (1 / 1260 + y * (-1 / 1680 + y * series))))


@kernel
def log_one_plus(z: complex) -> complex:
    """Return log(1 + z), accurately for small z."""
    x, y = z.real, z.imag
    excess = x * (2 + x) + y * y
    log_square = math.log1p(excess) if abs(excess) < 0.5 else math.log((1 + x) ** 2 + y * y)
    return complex(log_square / 2, math.atan2(y, 1 + x))


@kernel
def gamma_step(x: Any, step: Any) -> complex:
    """Return log Γ(x + step) − log Γ(x) − step (log x − 1), which is far smaller than its parts."""
    relative_step = step * x.conjugate() * (1 / (x.real * x.real + x.imag * x.imag))
    leading = (x + step - 0.5) * log_one_plus(relative_step + 0j)
    return complex(leading + stirling_remainder(x + step) - stirling_remainder(x))
