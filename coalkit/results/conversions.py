"""A result as the objects of pandas, ArviZ and tskit."""

import importlib
from collections.abc import Iterator
from typing import Any

import attrs
import numpy as np

from coalkit.errors import CoalkitError
from coalkit.results.result import Result, Table


def _library(name: str) -> Any:
    try:
        return importlib.import_module(name)
    except ImportError:
        raise CoalkitError(f"this needs {name}. Install it with: pip install {name}") from None


def _require(result: Result, content: Any, what: str) -> None:
    if not content:
        parts = f" Try its parts, as in result.parts[{next(iter(result.parts), '')!r}]."
        raise CoalkitError(f"this result has no {what}.{parts * bool(result.parts)}")


def table_frame(table: Table) -> Any:
    return _library("pandas").DataFrame(list(table.rows), columns=list(table.columns))


def result_frame(result: Result, what: str) -> Any:
    """Return the frame of the estimates or of the draws, with those of the parts if it has none."""
    if what not in ("estimates", "draws"):
        raise CoalkitError(f"to_pandas gives 'estimates' or 'draws', not {what!r}.")
    pandas, own = _library("pandas"), getattr(result, what)
    if not own and result.parts:
        frames = {label: result_frame(part, what) for label, part in result.parts.items()}
        return pandas.concat(frames, names=["part"])
    if what == "draws" and own:
        sizes = next(iter(own.values())).shape
        index = pandas.MultiIndex.from_product(map(range, sizes), names=["chain", "draw"])
        return pandas.DataFrame({name: np.ravel(each) for name, each in own.items()}, index)
    rows = {}
    for name, estimate in own.items():
        rows[name] = attrs.asdict(estimate)
        rows[name] |= {f"{100 * share:g}%": x for share, x in rows[name].pop("quantiles").items()}
    return pandas.DataFrame.from_dict(rows, "index", float).rename_axis("name")


def inference_data(result: Result) -> Any:
    _require(result, result.draws, "draws")
    arviz = _library("arviz")
    # ArviZ 1.0 replaced InferenceData by xarray's DataTree.
    is_old = arviz.__version__.startswith("0.")
    convert = arviz.convert_to_inference_data if is_old else arviz.convert_to_datatree
    return convert(dict(result.draws))


def tree_sequences(result: Result) -> Iterator[Any]:
    from coalkit.data.tree_sequence import bare_tree_sequence

    draws: Any = result.genealogies
    _require(result, draws, "sampled genealogies")
    return (bare_tree_sequence(genealogy, draws.names) for genealogy in draws.genealogies)
