"""Methods compared seed by seed, since those that share a seed share its split."""

from collections.abc import Sequence
from textwrap import fill

import pandas as pd
from matplotlib.axes import Axes


def leads(rows: pd.DataFrame, leader: str, value: str, within: Sequence[str]) -> pd.DataFrame:
    """The other methods' rows, with how far `leader` is ahead as their `value`."""
    own = rows.method == leader
    others = rows[~own].join(rows[own].set_index(list(within))[value].rename("leader"), on=list(within))
    return others.assign(**{value: others.leader - others[value]})


def draw_seeds(ax: Axes, rows: pd.DataFrame, value: str) -> None:
    """A grey line across the methods for each seed, and each method's mean and standard deviation."""
    cells = rows.pivot(index="method", columns="seed", values=value).loc[rows.method.unique()]
    places = range(len(cells))
    ax.plot(cells.to_numpy(), ".-", color="0.7", lw=0.8)[0].set_label("one seed")
    ax.errorbar(
        places, cells.mean(axis=1), cells.std(axis=1), fmt="o", capsize=4, label="mean ± s.d.", zorder=3
    )
    ax.set_xticks(places, [fill(method, 12) for method in cells.index])
    ax.set_xlim(-0.4, len(cells) - 0.6)
    ax.spines[["top", "right"]].set_visible(False)
