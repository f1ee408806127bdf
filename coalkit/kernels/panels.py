"""Read an intensity, or its inverse, from the panels of an `IntensityTable`.

Each row has a panel's first time, the intensity then, and the coefficients of u, u², ... in what
it adds by the share u of its width. The last row has no end, and adds its coefficient of u in each
unit of time.
"""

import math

from coalkit.kernels.compiler.jit import compiled, kernel
from coalkit.typing import Floats

TIME, INTENSITY, FIRST_COEFFICIENT, NUM_COLUMNS = 0, 1, 2, 11
_MAX_STEPS = 60
# Newton's method squares the error, so this step leaves one near rounding.
_LAST_STEP = 1e-7


@kernel
def _panel_of(panels: Floats, last: int, column: int, value: float) -> int:
    first, count = 0, last + 1
    while count > 1:
        half = count // 2
        first += half * (panels[first + half, column] <= value)
        count -= half
    return first


@kernel
def _added(panels: Floats, row: int, share: float) -> tuple[float, float]:
    """Return the row's polynomial and its slope."""
    value = slope = 0.0
    for column in range(NUM_COLUMNS - 1, FIRST_COEFFICIENT - 1, -1):
        value += panels[row, column]
        slope = slope * share + value
        value *= share
    return value, slope


@kernel
def intensity_at(panels: Floats, last: int, time: float) -> float:
    row = _panel_of(panels, last, TIME, time)
    elapsed, least = time - panels[row, TIME], panels[row, INTENSITY]
    if not elapsed > 0:
        return float(least + elapsed)
    if row == last:
        return float(least + elapsed * panels[row, FIRST_COEFFICIENT])
    found = least + _added(panels, row, elapsed / (panels[row + 1, TIME] - panels[row, TIME]))[0]
    # Where no lineages survive, panels are not split, and a polynomial may stray or overflow.
    most = panels[row + 1, INTENSITY]
    return float(max(found, least) if found < most else most)


@kernel
def time_at(panels: Floats, last: int, intensity: float) -> float:
    if not intensity < panels[last, INTENSITY]:
        return math.inf
    row = _panel_of(panels, last - 1, INTENSITY, intensity)
    rest = intensity - panels[row, INTENSITY]
    low, high, share = 0.0, 1.0, rest / (panels[row + 1, INTENSITY] - panels[row, INTENSITY])
    for _ in range(_MAX_STEPS if share > 0 else 0):
        value, slope = _added(panels, row, share)
        low, high = (share, high) if value < rest else (low, share)
        step = (rest - value) / slope
        step = step if low <= share + step <= high else (low + high) / 2 - share
        share += step
        if abs(step) <= _LAST_STEP * share:
            break
    return float(panels[row, TIME] + share * (panels[row + 1, TIME] - panels[row, TIME]))


@compiled
def read_panels(panels: Floats, is_inverse: bool, values: Floats) -> None:
    """Replace each time by its intensity, or each intensity by its time."""
    last = len(panels) - 1
    for index in range(len(values)):
        values[index] = read_one(panels, last, is_inverse, values[index])


@kernel
def read_one(panels: Floats, last: int, is_inverse: bool, value: float) -> float:
    return time_at(panels, last, value) if is_inverse else intensity_at(panels, last, value)
