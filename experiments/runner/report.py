"""From measured rows to tables and figures: tuning on validation data, and the spread over seeds."""

from collections.abc import Sequence
from typing import Any

import pandas as pd
from matplotlib.axes import Axes

from robustlp.errors import InvalidInput


def tuned(rows: pd.DataFrame, within: Sequence[str], score: str = "validation") -> pd.DataFrame:
    """For each value of the columns `within`, such as method and seed, the row with the highest `score`.

    Refuses unless each had the same number of tries.
    """
    groups = rows.groupby(list(within), sort=False)[score]
    if groups.size().nunique() > 1:
        raise InvalidInput(f"The methods were not tuned equally. Their tries:\n{groups.size()}")
    return rows.loc[groups.idxmax()]


def spread(values: pd.Series, digits: int = 1) -> str:
    """The mean ± the sample standard deviation."""
    if not values.count():
        return "–"
    return f"{values.mean():z.{digits}f}" + f" ± {values.std():.{digits}f}" * bool(values.count() > 1)


def spread_table(rows: pd.DataFrame, value: str, down: str, across: str, digits: int = 1) -> pd.DataFrame:
    """The `spread` of `value` in each cell, with rows and columns in the order of their first appearance."""
    cells = rows.groupby([down, across], sort=False)[value].agg(spread, digits=digits).unstack()
    return cells.reindex(index=rows[down].unique(), columns=rows[across].unique()).fillna("–")


def markdown(table: pd.DataFrame, heading: str = "{}") -> str:
    """The index is the first column. `heading` formats the other columns' names, as in "{:,} labels"."""
    header = [table.index.name or "", *map(heading.format, table.columns)]
    lines = [header, ["---"] * len(header), *table.itertuples()]
    return "".join(f"| {' | '.join(map(str, line))} |\n" for line in lines)


def draw_spread(ax: Axes, rows: pd.DataFrame, x: str, y: str, by: str, **style: Any) -> None:
    """A line for each value of `by`: the mean of `y` at each `x`, ± a standard deviation within its range."""
    style = {"marker": "o", "markersize": 3, **style}
    for name, group in rows.groupby(by, sort=False):
        values = group.groupby(x)[y]
        mean, deviation = values.mean(), values.std().fillna(0)
        (line,) = ax.plot(mean.index, mean, label=name, **style)
        band = (mean - deviation).clip(lower=values.min()), (mean + deviation).clip(upper=values.max())
        ax.fill_between(mean.index, *band, color=line.get_color(), alpha=0.15, lw=0)
    ax.set(xlabel=x, ylabel=y)
    ax.grid(alpha=0.25)
    ax.spines[["top", "right"]].set_visible(False)
