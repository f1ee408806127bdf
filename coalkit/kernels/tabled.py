"""A chain's copy of the table of a demography that gives only its size.

Compiled code reads it, and calls Python only when the demography's parameters have changed.
"""

from collections.abc import Callable
from typing import Any

import attrs
import numpy as np

from coalkit.interfaces.component import Component
from coalkit.interfaces.numerical_intensity import IntensityTable
from coalkit.kernels import calls
from coalkit.kernels.compiler.pointers import Callback, call_address
from coalkit.kernels.compiler.records import Record, Scalar, Size, array
from coalkit.kernels.panels import NUM_COLUMNS, read_one
from coalkit.kernels.state import ChainState


class Table(Record):
    """The panels, and the parameters and the clock that they were made for."""

    room, num_parameters = Size(), Size()
    #: The last row that is in use, or 0 before the first table is loaded.
    last = Scalar(int)
    panels = array(np.float64, "room", NUM_COLUMNS)
    parameters = array(np.float64, "num_parameters")
    follows_clock, clock = Scalar(bool), Scalar(float)


@attrs.frozen(kw_only=True)
class TableReader(Component):
    """Stands in for the demography's `intensity` or `inverse_intensity`."""

    is_inverse: bool
    #: The address of a function that loads the table, and then does this call's work.
    reload: int

    def read(self, state: ChainState, table: Table) -> float:
        is_stale = table.last == 0
        is_stale |= table.follows_clock and table.clock != state.fields[state.clock_field]
        for index in range(state.num_parameters):
            if state.parameter_group[index] == calls.ANCESTRY:
                is_stale |= table.parameters[index] != state.parameters[index]
        # Loading may move the panels, so this call must not go on to read them.
        if is_stale:
            return call_address(self.reload, 0, state, 0)
        for index in range(state.call_size):
            value = state.call_input[index]
            state.call_output[index] = read_one(table.panels, table.last, self.is_inverse, value)
        return 0.0


def reloader(
    state: ChainState, table: Table, latest: Callable[[], Any], then: Callable[[], None]
) -> Callback:
    """Return what copies the table of the `latest` demography, and `then` answers the call."""

    def reload() -> None:
        panels = IntensityTable.of(latest()).panels
        if len(panels) > table.room:
            table.resize({"room": 2 * len(panels)})
        table.panels[: len(panels)], table.last = panels, len(panels) - 1
        table.parameters[:], table.clock = state.parameters, state.fields[state.clock_field]
        then()

    return Callback(reload)
