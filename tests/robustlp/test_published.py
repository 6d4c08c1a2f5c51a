"""Published bounds on real tables, through Python and through the command."""

import csv
import io
import json
from decimal import Decimal
from fractions import Fraction
from itertools import combinations

import pandas as pd
import pytest

import robustlp as rl
from robustlp.cli import main


@pytest.fixture
def folder(data):
    return data / "bounds"


@pytest.fixture
def command(capsys):
    def command(*arguments):
        with pytest.raises(SystemExit, match=r"^0$"):
            main(["bounds", *map(str, arguments)])
        return capsys.readouterr().out

    return command


def rows(path):
    return list(csv.DictReader(io.StringIO(path.read_text())))


def as_printed(text):
    """Equal to any number that rounds to `text`."""
    place = 10.0 ** Decimal(text).as_tuple().exponent
    return pytest.approx(float(text), abs=0.5001 * place if "." in text else 1e-9)


def assert_published(found, published, variables, ends=("lower", "upper"), columns=("lower", "upper")):
    by_cell = {tuple(str(row[name]) for name in variables): row for row in found}
    assert len(by_cell) == len(published)
    for row in published:
        ours = by_cell[tuple(row[name] for name in variables)]
        assert [float(ours[column]) for column in columns] == [as_printed(row[end]) for end in ends]


def test_czech_autoworkers(folder, command):
    path, published = folder / "czech_autoworkers.csv", rows(folder / "czech_autoworkers_bounds.csv")
    mu = rl.Marginals.from_data(pd.read_csv(path), map(tuple, ["BF", "ABCE", "ADE"]), weights="count")
    for row in published:
        low, high = rl.bounds(mu, {name: row[name] for name in "ABCDEF"}, exact=True)
        assert (low.value * 1841, high.value * 1841) == (int(row["lower"]), int(row["upper"]))
    assert low.verify() and high.verify()

    margins = ["--data", path, "--weight=count", "--margin=B,F", "--margin=A,B,C,E", "--margin=A,D,E"]
    table = csv.DictReader(io.StringIO(command(*margins, "--table=A,B,C,D,E,F")))
    assert_published(table, published, "ABCDEF", columns=("lower_count", "upper_count"))
    cell = [f"--event={name}={published[0][name]}" for name in "ABCDEF"]
    assert json.loads(command(*margins, *cell, "--json"))["upper_count"] == int(published[0]["upper"])


@pytest.mark.parametrize("kind", ["aligned", "raw"])
def test_statmatch(folder, command, kind):
    files, published = (
        [folder / f"statmatch_{v}_{kind}.csv" for v in ("xy", "xz")],
        rows(folder / "statmatch_bounds.csv"),
    )
    mu = rl.reconcile(files, weights="weight", ignore=["n"]) if kind == "raw" else rl.read_marginals(*files)
    assert_published(
        rl.joint_bounds(mu, ["income", "labour"]).to_dict("records"), published, ["income", "labour"]
    )

    flags = ["--reconcile", "--weight=weight", "--ignore=n"] * (kind == "raw")
    for row in published:
        cell = f"--event=income={row['income']}", f"--event=labour={row['labour']}"
        found = json.loads(command(*files, *flags, *cell, "--json"))
        assert [found["lower"], found["upper"]] == [as_printed(row["lower"]), as_printed(row["upper"])]


def test_statmatch_raw_tables_lead_to_the_aligned_ones(folder):
    raw, aligned = (
        [folder / f"statmatch_{v}_{kind}.csv" for v in ("xy", "xz")] for kind in ("raw", "aligned")
    )
    with pytest.raises(rl.InconsistentMarginals, match="disagree about age, sex"):
        rl.read_marginals(*raw, weights="weight", ignore="n", separate_samples=True)
    ours, theirs = rl.reconcile(raw, weights="weight", ignore="n"), rl.read_marginals(*aligned)
    assert ours.values == theirs.values
    for scope, table in theirs.tables.items():
        assert ours.tables[scope] == pytest.approx(table, abs=1e-15)

    xy, xz = (table.reshape(10, -1) for table in ours.tables.values())
    independent = xy.T @ (xz / xz.sum(axis=1, keepdims=True))
    for row in rows(folder / "statmatch_bounds.csv"):
        cell = ours.values["income"].index(row["income"]), int(row["labour"]) - 1
        assert independent[cell] == as_printed(row["cond_indep"])


def test_statmatch_without_the_shared_variables(folder, command):
    files, published = (
        [folder / f"statmatch_{v}_raw.csv" for v in ("xy", "xz")],
        rows(folder / "statmatch_bounds.csv"),
    )
    mu = rl.read_marginals(*files, weights="weight", ignore=["n", "age", "sex"], separate_samples=True)
    flags = "--weight=weight", "--ignore=n,age,sex", "--separate-samples", "--table=income,labour"
    for found in (
        rl.joint_bounds(mu, ["income", "labour"]).to_dict("records"),
        csv.DictReader(io.StringIO(command(*files, *flags))),
    ):
        assert_published(found, published, ["income", "labour"], ends=("lower_no_x", "upper_no_x"))


def test_counties_of_1968(folder, command, tmp_path):
    counties = pd.read_csv(folder / "elec_1968.csv", dtype={"fips": str}, index_col="fips")
    shares = {"race": counties.filter(like="vap_"), "vote": counties.filter(regex="pres_(?!total)")}
    tables = {
        name: table.mul(counties.pres_total, axis=0).rename_axis(columns=name)
        for name, table in shares.items()
    }
    mu, published = rl.Marginals(tables.values()), rows(folder / "elec_1968_bounds.csv")
    assert len(mu.values["fips"]) == 1143 and len(published) == 12
    for row in published:
        ends = [bound.value for bound in rl.bounds(mu, {"vote": row["vote"]}, given={"race": row["race"]})]
        assert ends == [as_printed(row["lower"]), as_printed(row["upper"])]
        assert ends == pytest.approx(
            [float(row["lower_recomputed"]), float(row["upper_recomputed"])], abs=1e-9
        )

    for name, table in tables.items():
        table.to_csv(tmp_path / f"{name}.csv")
    files = tmp_path / "race.csv", tmp_path / "vote.csv", "--columns=race", "--columns=vote"
    found = json.loads(command(*files, "--event=vote=pres_ind_wal", "--given=race=vap_white", "--json"))
    assert [found["lower"], found["upper"]] == [as_printed("0.213"), as_printed("0.415")]


KNOWN = {
    "titanic": (
        rl.datasets.titanic,
        list(combinations(["Class", "Sex", "Age", "Survived"], 2)),
        ({"Survived": "Yes"}, {"Class": "3rd", "Sex": "Female"}),
        [Fraction(n, 196) for n in (70, 90, 178)],
    ),
    "ucb_admissions": (
        rl.datasets.berkeley,
        [("Gender", "Dept"), ("Admit", "Dept")],
        ({"Admit": "Admitted"}, {"Gender": "Female"}),
        [Fraction(n, 1835) for n in (0, 557, 917)],
    ),
}


@pytest.mark.parametrize("name", KNOWN)
def test_tables_whose_joint_is_known(name):
    load, scopes, query, (low, truth, high) = KNOWN[name]
    for kept, expected in (scopes, [low, high]), ([tuple(load().columns[:-1])], [truth, truth]):
        found = rl.bounds(rl.Marginals.from_data(load(), kept, weights="count"), *query, exact=True)
        assert [bound.value for bound in found if bound.verify()] == expected


@pytest.mark.parametrize("name", KNOWN)
def test_the_same_from_their_files(folder, command, name):
    load, scopes, (event, given), (low, _, high) = KNOWN[name]
    assert len(load().merge(pd.read_csv(folder / f"{name}.csv"))) == len(load())
    flags = [f"--margin={','.join(scope)}" for scope in scopes]
    flags += [
        f"--{flag}={k}={v}" for flag, box in [("event", event), ("given", given)] for k, v in box.items()
    ]
    found = json.loads(
        command("--data", folder / f"{name}.csv", "--weight=count", *flags, "--exact", "--json")
    )
    assert (Fraction(found["lower_exact"]), Fraction(found["upper_exact"])) == (low, high)
