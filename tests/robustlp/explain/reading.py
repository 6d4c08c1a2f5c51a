"""Reads an explanation as a student would, from its text alone, for variables and values named 0, 1, …."""

import re
from fractions import Fraction

import numpy as np


def truth(words, states):
    """Where an event in words holds."""
    code = re.sub(r"(\d+)=(\d+)", r"z[\1]==\2", words)
    code = re.sub(r"(\d+) in \{([\d, ]*)\}", r"z[\1] in [\2]", code)
    code = re.sub(r"at least (\d+) of \(", r"at_least(\1, ", code).replace("anything", "True")
    test = compile(code, "event", "eval")
    names = {"at_least": lambda count, *parts: sum(parts) >= count}
    return np.array([int(eval(test, names | {"z": z})) for z in states.tolist()], object)


def evaluate(text, states=None, v=None):
    """A sum of numbers as a Fraction, or a sum of indicators at each state."""
    events = []
    code = re.sub(r"1\[(.*?)\]", lambda m: events.append(truth(m[1], states)) or f"e{len(events) - 1}", text)
    code = re.sub(r"(?<![\w.])\d[\d.]*(e[-+]\d+)?", lambda m: f"F('{m[0]}')", code.replace("−", "-"))
    names = {f"e{i}": event for i, event in enumerate(events)} | {"F": Fraction, "v": v}
    return eval(code.replace("·", "*"), names)


def displays(text):
    """Each indented chain `a ≥ b = c` before the sensitivity, as its sides and its relations."""
    blocks = re.findall(r"(?:^    .*\n)+", text.split("Sensitivity:")[0], re.M)
    chains = [re.split(r" ([≥≤=]) ", " ".join(block.split())) for block in blocks]
    return [(chain[::2], chain[1::2]) for chain in chains]


def rates(text):
    """(rate, the event in words) for each line of the sensitivity."""
    lines = re.findall(r"^ +(\S+) × the change in P\((.*)\), now", text, re.M)
    return [(float(evaluate(rate)), words) for rate, words in lines]
