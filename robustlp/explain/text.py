"""An argument in words."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import product
from typing import TYPE_CHECKING

from robustlp.display import record_count
from robustlp.explain.argument import Argument, Form
from robustlp.explain.inequality import Inequality, Term
from robustlp.model.events import ANYTHING
from robustlp.model.numbers import Number
from robustlp.model.quantities import Terms
from robustlp.proof.prose import event_text, number_text, product_text

if TYPE_CHECKING:
    from robustlp.query.bound import Bound

WIDTH = 100
RELATION = {"lower": "≥", "upper": "≤"}

# A signed coefficient as text, and what it multiplies: "" for nothing.
Piece = tuple[str, str]


class Writer:
    """Lists up to `most` terms of each sum."""

    def __init__(self, bound: Bound, argument: Argument, most: int) -> None:
        self.bound, self.argument, self.most, self.problem = bound, argument, most, bound.problem
        self.relation = RELATION[bound.end]
        self.given = event_text(self.problem.given, self.problem.space)
        self.records = record_count(bound.marginals)

    def text(self) -> str:
        paragraphs = [
            self.claim(),
            *map(self.step, self.argument.steps),
            self.conclusion(),
            self.sensitivity(),
        ]
        return "\n\n".join("\n".join(paragraph) for paragraph in paragraphs)

    def claim(self) -> Iterator[str]:
        value = self.number(self.bound.value)
        approximately = f" ≈ {float(self.bound.value):.6g}" if "/" in value else ""
        yield f"Claim: {self.quantity} {self.relation} {value}{approximately}"
        yield "Below, 1[…] is 1 for an individual of whom it is true, and 0 for any other."
        if self.problem.tables.mass != (1, 1):
            least, most = map(self.number, self.problem.tables.mass)
            yield "The true total is not known, so P(…) is a count divided by the first table's sum."
            yield f"On that scale everyone together, P(anything), is between {least} and {most}."

    def step(self, whole: Inequality) -> Iterator[str]:
        step, relation, with_v = (
            whole.shortened(self.most),
            RELATION[whole.end],
            self.argument.form is Form.WITH_V,
        )
        digits = self.digits(step)

        def sides(symbol: str) -> tuple[str, list[str]]:
            one = "P(anything)" if symbol == "P" and self.problem.tables.mass != (1, 1) else ""
            terms = step.problem.terms[:-1] if with_v else step.problem.terms
            left = self.pieces(terms, symbol, one)
            left += [("-v", self.name(((1, self.problem.given),), symbol) or one)] if with_v else []
            right = [(self.coefficient(t.weight, digits), self.name(t.function, symbol)) for t in step.terms]
            right += [("1", f"… ({step.omitted.count:,} more terms)")] if step.omitted.count else []
            right += [(self.coefficient(step.constant, digits), one)] if step.constant else []
            return " ".join(_summands(left)), _summands(right)

        who = "every individual" + " whom the assumptions allow" * bool(self.problem.support)
        who += "" if step.everywhere else " (there are none in the empty cells)"
        yield f"Let v = {self.number(self.argument.value, digits)}. For {who}," if with_v else f"For {who},"
        left, right = sides("1")
        yield from _chain(left, [(relation, right)])

        loose = self.problem.tables.noisy or any(term.row is not None for term in whole.terms)
        yield f"Average over all individuals{', taking what is not known exactly at its worst' * loose}:"
        left, right = sides("P")
        numbers = _summands(self.products(step, digits))
        results = [self.share(self.result(step))]
        results += [self.number(self.bound.value)] if self.argument.form is Form.MEAN else []
        lines = [(relation, right), (relation if loose else "=", numbers)]
        lines += [("=", _summands([(result, "")])) for result in results]
        yield from _chain(left, [line for i, line in enumerate(lines) if not i or line[1] != lines[i - 1][1]])
        yield from self.counts(step)

    def counts(self, step: Inequality) -> Iterator[str]:
        """The same sum over the records, where the tables count them."""
        total, pairs = self.records, [(term.weight, term.mean) for term in step.terms]
        if not (total and pairs) or step.omitted.count or step.problem.event is None:
            return
        pairs += [(step.constant, 1)] if step.constant else []
        if all(isinstance(w, int | Fraction) for w, _ in pairs) and all(t.row is None for t in step.terms):
            counts = [(weight, round(mean * total)) for weight, mean in pairs]
            result = str(sum(weight * count for weight, count in counts))
            summed = " ".join(_summands([(str(weight), str(count)) for weight, count in counts]))
            limit = "at least" if step.end == "lower" else "at most"
            yield f"In counts: {limit} {f'{summed} = ' * (summed != result)}{result} of {total}."

    def conclusion(self) -> Iterator[str]:
        argument, value = self.argument, self.number(self.bound.value)
        means = [self.share(step.mean, 8) for step in argument.steps]
        if argument.form is Form.KNOWN_CONDITION:
            condition = self.share(argument.condition, 8)
            yield f"Divide by P({self.given}), which the tables give as {condition}:"
            ratio = f"{_operand(means[0])} / {_operand(condition)}"
            yield from _chain(self.quantity, [(self.relation, [ratio]), ("=", [value])])
        elif argument.form is Form.TWO_PARTS:
            yield f"These two parts add up to P({self.given})."
            yield "The first part's share rises with that part and falls with the other, so"
            ratio = f"{_operand(means[0])} / ({means[0]} + {means[1]})"
            yield from _chain(self.quantity, [(self.relation, [ratio]), ("=", [value])])
        elif argument.form is Form.WITH_V:
            yield f"Divide by P({self.given}), which is positive:"
            yield from _chain(self.quantity, [(self.relation, ["v"]), ("=", [value])])
        if self.bound.sharp:
            yield "This is sharp: the witness is a joint distribution that fits what is known and attains it."
        else:
            yield "This is an outer bound, NOT shown to be sharp: perhaps no joint distribution attains it."

    def sensitivity(self) -> Iterator[str]:
        argument, lower = self.argument, self.bound.end == "lower"
        rates = sorted(argument.rates, key=lambda term: (term.mean == 0, -abs(term.weight)))
        everywhere = all(step.everywhere for step in argument.steps)
        if not rates:
            fixed = "" if everywhere else ", as long as the empty cells stay empty"
            yield f"The argument rests on no cell's number: it holds whatever the tables say{fixed}."
            return
        yield "Sensitivity: if the tables change a little and still agree, this argument's bound moves by"
        rows = [
            (f"{'−' if term.weight < 0 else '+'}{abs(float(term.weight)):.6g}", term)
            for term in rates[: self.most]
        ]
        width = max(len(rate) for rate, _ in rows)
        for rate, term in rows:
            name, now = self.name(term.function, "P"), self.share(term.mean)
            yield f"    {rate:>{width}} × the change in {name}, now {now}, {self.source(term)}"
        if more := len(rates) - len(rows) + sum(step.omitted.count for step in argument.steps):
            yield f"    and by {more:,} more such terms."
        if argument.form is Form.WITH_V and argument.condition is None:
            yield f"Divide each of these rates by P({self.given}), as it is where the bound is attained."
        elif argument.form is Form.WITH_V:
            condition = f"{float(argument.condition or 0):.6g}"
            yield f"Each rate is a coefficient over P({self.given}), which is {condition} in the witness."
            yield "Another witness may give it another value, which scales all the rates alike."
        if not everywhere:
            yield "Empty cells must stay empty for this to hold."
        yield f"The sharp bound is never {'below' if lower else 'above'} this argument's bound."
        if self.bound.sharp:
            yield "They are equal until another argument does better, which can happen at once."

    @property
    def quantity(self) -> str:
        condition = f" | {self.given}" if self.problem.conditional else ""
        pieces = self.pieces(self.problem.terms, "P", "")
        return " ".join(_summands([(c, name and f"{name[:-1]}{condition})") for c, name in pieces]))

    def source(self, term: Term) -> str:
        if term.table is None:
            return "as assumed"
        key = self.argument.steps[0].problem.layout.keys[term.table]
        table = self.problem.layout.name(self.problem.layout.keys.index(key))
        return f"from the table {table}"

    def pieces(self, terms: Terms, symbol: str, one: str) -> list[Piece]:
        pieces = [(self.number(w, 12), self.name(((1, e),), symbol) or one) for w, e in terms[: self.most]]
        more = len(terms) - self.most
        return pieces + ([("1", f"… ({more:,} more terms)")] if more > 0 else [])

    def name(self, function: Terms, symbol: str) -> str:
        """An indicator, for the symbol "1", or its mean, for "P". The constant function has no name."""
        if len(function) != 1 or function[0][0] != 1:
            one = "P(anything)" if symbol == "P" and self.problem.tables.mass != (1, 1) else ""
            return f"({' '.join(_summands(self.pieces(function, symbol, one)))})"
        event = function[0][1]
        words = event_text(event, self.problem.space)
        return "" if event == ANYTHING else f"1[{words}]" if symbol == "1" else f"P({words})"

    def number(self, number: Number, digits: int = 6) -> str:
        return number_text(number if self.problem.exact else float(number) + 0.0, digits)

    def share(self, mean: Number, digits: int = 6) -> str:
        """An exact count over the number of records is left unreduced, so that the user knows it again."""
        if self.problem.exact and self.records and mean % 1 and not mean * self.records % 1:
            return f"{mean * self.records}/{self.records}"
        return self.number(mean, digits)

    def weight(self, weight: Number, digits: int) -> str:
        small = isinstance(weight, Fraction) and weight.denominator < 1000
        return str(weight) if small else self.number(weight, digits)

    def coefficient(self, weight: Number, digits: int) -> str:
        """In an inequality with v in it, a coefficient is often a + b·v with small whole a and b."""
        value = self.argument.value
        if self.argument.form is Form.WITH_V and abs(weight - round(weight)) > 1e-9:
            for b, a in product((1, -1, 2, -2, 3, -3), (0, 1, -1, 2, -2, 3, -3)):
                if abs(a + b * value - weight) <= (0 if self.problem.exact else 1e-11 * abs(weight)):
                    sign = 1 if (a or b) > 0 else -1
                    inner = " ".join(_summands([(str(sign * a), "")] * bool(a) + [(str(sign * b), "v")]))
                    return "-" * (sign < 0) + (f"({inner})" if a else inner)
        return self.weight(weight, digits)

    def products(self, step: Inequality, digits: int) -> list[Piece]:
        pieces = [
            (self.weight(t.weight, digits), _operand(self.share(t.mean, digits), "-")) for t in step.terms
        ]
        pieces += [(self.number(step.omitted.mean, digits), "")] if step.omitted.count else []
        total = "" if step.total == 1 else self.number(step.total, digits)
        return pieces + ([(self.weight(step.constant, digits), total)] if step.constant else [])

    def result(self, step: Inequality) -> Number:
        return {Form.WITH_V: 0, Form.MEAN: self.bound.value}.get(self.argument.form, step.mean)

    def digits(self, step: Inequality) -> int:
        """The fewest, from 6, with which the numbers as printed add up to the result as printed."""
        result = float(self.result(step))
        for digits in range(6, 16):
            parts = [Fraction(w) * Fraction(x.strip("()") or 1) for w, x in self.products(step, digits)]
            total = float(sum(parts))
            if f"{total:.6g}" == f"{result:.6g}" or (not result and abs(total) < 1e-6 * max(map(abs, parts))):
                break
        return digits


def _summands(pieces: Sequence[Piece]) -> list[str]:
    """For instance `1[a=1]`, `+ 2·1[b=0]` and `− 1`."""
    texts = []
    for coefficient, name in pieces:
        size = coefficient.removeprefix("-")
        texts.append(f"{'+' if size == coefficient else '−'} {product_text(size, name)}")
    return (
        [texts[0].removeprefix("+ ").replace("− ", "−", texts[0][0] == "−"), *texts[1:]] if texts else ["0"]
    )


def _operand(number: str, marks: str = "/") -> str:
    return f"({number})" if number.startswith("-") or (marks == "/" and "/" in number) else number


def _chain(left: str, lines: Sequence[tuple[str, Sequence[str]]]) -> Iterator[str]:
    """`left ≥ … = …`, with the relations under each other. A sum that is too long is broken between terms."""
    if len(left) + max(len(" ".join(summands)) for _, summands in lines) + 7 <= WIDTH or len(left) < 24:
        margin = f"    {left}"
    else:
        yield f"    {left}"
        margin = " " * 5
    for relation, summands in lines:
        line = f"{margin} {relation} {summands[0]}"
        margin = " " * len(margin)
        for summand in summands[1:]:
            if len(line) + len(summand) >= WIDTH:
                yield line
                line = f"{margin}  "
            line += f" {summand}"
        yield line
