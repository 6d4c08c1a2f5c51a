"""What the routes ask of a problem, and the complement, which lets a route for one end serve the other."""

from contextlib import suppress
from dataclasses import replace
from typing import Literal

from robustlp.errors import ImpossibleCondition, NotApplicable
from robustlp.lp import Program
from robustlp.model.events import Box, Event, Not, disjuncts, intersection
from robustlp.model.numbers import Number, as_number
from robustlp.model.problem import End, Problem
from robustlp.proof.evidence import Dual
from robustlp.query.answer import Answer, Options, Route

OTHER_END: dict[End, End] = {"lower": "upper", "upper": "lower"}


class OtherQuestion(NotApplicable):
    """The route answers another kind of question. Any other reason for refusing is the more telling."""


def first_of(*routes: Route) -> Route:
    """The first of `routes` that applies, as a route."""

    def route(problem: Problem, end: End, options: Options) -> Answer:
        if not problem.plain:
            raise NotApplicable(
                "This method needs exact tables, with no tolerance, confidence or assumptions."
            )
        refusals = []
        for attempt in routes:
            try:
                answer = attempt(problem, end, options)
            except NotApplicable as refusal:
                refusals.append(refusal)
            except ImpossibleCondition:
                raise ImpossibleCondition(
                    f"The condition {problem.given.describe(problem.space)} has probability 0 in every joint "
                    "distribution that fits the tables."
                ) from None
            else:
                return replace(answer, value=as_number(answer.value, problem.exact))
        telling = [refusal for refusal in refusals if not isinstance(refusal, OtherQuestion)]
        raise NotApplicable(" ".join(dict.fromkeys(map(str, telling or refusals))))

    return route


def about(problem: Problem, event: Event) -> Problem:
    """The same question about another event."""
    return replace(problem, terms=((as_number(1, problem.exact), event),))


def paper_program(problem: Problem, end: End, *names: str) -> Program:
    """The first of these LPs of the paper whose hypotheses hold, or else the junction tree's."""
    from robustlp import programs
    from robustlp.query.routes import junction_tree

    for name in names:
        with suppress(NotApplicable):
            return getattr(programs, name)(problem)
    return junction_tree.program(problem, end)


def box_at(problem: Problem, end: End, wanted: End, needs: str) -> Box:
    """The box whose `wanted` bound gives this one: the event itself, or at the other end its complement."""
    event = problem.event
    box = event if end == wanted or event is None else complement(problem, event)
    if not isinstance(box, Box):
        raise OtherQuestion(needs)
    return box


def complement(problem: Problem, event: Event) -> Event:
    """The complement of a resolved event: a box, if it is plainly one."""
    parts: list[Event] = []
    for part in disjuncts(event):
        if isinstance(part, Box) and len(part.allowed) == 1:
            [(variable, values)] = part.allowed.items()
            others = tuple(sorted(set(range(problem.space.sizes[variable])).difference(values)))
            parts.append(Box.of({variable: others} if values else {}))
        elif isinstance(part, Not):
            parts.append(part.part)
        else:
            return ~event
    return intersection(parts)


def complemented(problem: Problem, answer: Answer, value: Number = None) -> Answer:
    """The bound at the other end on the complement of the event. It is 1 − `answer.value`, unless given."""
    if value is None:
        value = 1 - answer.value
        if not problem.exact and value < 1e-4:
            if value > 1e-14 or problem.tables.smallest_cell < 1e-9:
                raise NotApplicable(
                    "This method finds the bound as 1 less another, which in floats loses the digits of one "
                    "so small. Use exact=True, or another method."
                )
            value = 0.0
    program, dual = answer.program, answer.dual

    def one_less() -> Program:
        assert program is not None
        inner = program()
        sense: Literal["min", "max"] = "max" if inner.sense == "min" else "min"
        return Program(sense, 1 - inner.objective, inner.constraints, f"1 − {inner.name}")

    def negated() -> Dual:
        assert dual is not None
        inner = dual()
        return Dual(0 - inner.cells, 0 - inner.constant)

    return Answer(
        value, answer.method, one_less if program else None, answer.witness, negated if dual else None
    )
