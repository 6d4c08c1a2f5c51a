"""`verify`, for any catalogue: `app.command("verify")(verify_command("package.module:CATALOGUE"))`."""

import gc
from collections.abc import Callable, Sequence
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Annotated, Any

import typer

from robustlp.cli.shell import Json, TimeLimit, print_json, working
from robustlp.errors import InvalidInput

if TYPE_CHECKING:
    from robustlp.claims.claim import Catalogue, Claim
    from robustlp.claims.harness import Report


def verify_command(catalogue_name: str) -> Callable[..., None]:
    """The catalogue is imported only when the command runs."""

    def verify(
        ids: Annotated[
            list[str] | None, typer.Argument(metavar="ID", help="Claims to run; by default, all.")
        ] = None,
        show: Annotated[bool, typer.Option("--show", help="Walk through one small instance.")] = False,
        listing: Annotated[bool, typer.Option("--list", help="List the claims and run nothing.")] = False,
        conjectures: Annotated[
            bool, typer.Option("--conjectures", help="Take the false example conjectures instead.")
        ] = False,
        seed: Annotated[int, typer.Option("--seed", metavar="N", min=0, help="The random seed.")] = 0,
        trials: Annotated[
            int | None, typer.Option("--trials", metavar="N", min=1, help="Random instances per claim.")
        ] = None,
        time_limit: TimeLimit = None,
        as_json: Json = False,
    ) -> None:
        """Test the paper's statements on instances that could refute them."""
        from robustlp.claims import harness
        from robustlp.lp.deadline import Deadline

        if show and as_json:
            raise InvalidInput("--show prints a walk-through in words, so it does not go with --json.")
        catalogue: Catalogue = resolve_name(catalogue_name)
        everything = catalogue.conjectures if conjectures else catalogue.claims
        claims = list(dict.fromkeys(c for name in ids for c in catalogue.select(name))) if ids else everything
        if listing:
            return _list(claims, as_json)
        deadline = Deadline(time_limit)
        gc.set_threshold(100_000)  # the routes make many small objects, and few cycles

        def run(claim: "Claim[Any]") -> "Report":
            with working(claim.id):
                return harness.verify_by(deadline, claim, trials, seed)

        if as_json:
            reports = list(map(run, claims))
            print_json([report.to_json() for report in reports])
        else:
            reports = (_walk if show else _tabulate)(catalogue, claims, run)
        if not all(reports):
            raise typer.Exit(1)

    return verify


def _list(claims: Sequence["Claim[Any]"], as_json: bool) -> None:
    from robustlp.claims.display import title, wrapped

    if as_json:
        fields = ("id", "aliases", "statement", "hypotheses")
        return print_json([{name: getattr(claim, name) for name in fields} for claim in claims])
    for claim in claims:
        print(title(claim), wrapped(claim.statement, "    "), sep="\n")


def _walk(
    catalogue: "Catalogue", claims: Sequence["Claim[Any]"], run: Callable[..., "Report"]
) -> list["Report"]:
    from robustlp.claims.display import repeat, summary, walk_through

    reports: list[Report] = []
    for claim in claims:
        report = run(claim)
        ending = repeat(report, catalogue.command) if report.counterexample else summary(report)
        print("\n" * bool(reports) + walk_through(report), ending, sep="\n", flush=True)
        reports.append(report)
    return reports


def _tabulate(
    catalogue: "Catalogue", claims: Sequence["Claim[Any]"], run: Callable[..., "Report"]
) -> list["Report"]:
    from robustlp.claims.display import heading, repeat, row, summary, wrapped

    width = max((len(claim.id) for claim in claims), default=0)
    print(catalogue.title, heading(width), sep="\n\n", flush=True)
    reports = []
    for claim in claims:
        reports.append(run(claim))
        print(row(reports[-1], width), flush=True)
    for report in reports:
        if not report:
            print("", summary(report), "  " + repeat(report, catalogue.command), sep="\n")
    if len(reports) == 1 and reports[0]:
        print("", wrapped(claims[0].statement), wrapped(f"Routes: {'; '.join(reports[0].routes)}."), sep="\n")
    print(f"\n{sum(map(bool, reports))} of {len(reports)} passed.", end=" ")
    print(
        f"For one with its numbers: {catalogue.command} {claims[0].id if len(claims) == 1 else 'ID'} --show"
    )
    return reports
