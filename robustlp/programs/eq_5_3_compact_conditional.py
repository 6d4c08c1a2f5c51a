"""Eq. (5.3): min p(x_h | x_o) on a forest, with variables for the hidden part only."""

from robustlp.lp import Program, Variable
from robustlp.model.problem import Problem
from robustlp.programs.indexing.hidden import Split


def compact_conditional(problem: Problem, as_printed: bool = False) -> Program:
    """The event and the condition together fix every variable.

    The paper prints it without the rows "mixed edges" of its derivation. Its value can then be too low.
    """
    split = Split(problem)
    x, mu, whole, hidden, h = split.x, split.mu, split.whole, split.hidden, split.hidden_variables
    mu_tilde = Variable("μ̃", hidden.size, nonneg=True, labels=hidden.names)
    mu_x, tau_tilde, tau_mu = (Variable(name, nonneg=True) for name in ("μ_x", "τ̃", "τ_μ"))
    used = mu_tilde + hidden.at(x) * mu_x
    i_mu = whole.tilde_i(x) @ mu - (len(whole.roots) - 1)
    i_mu = min(i_mu, mu[whole.at(x) > 0].min())  # true anyway, but in floats the sum may round past it
    i_hidden = hidden.tilde_i(x) @ mu_tilde + (1 - len(hidden.roots)) * tau_tilde
    rows = {
        "consistency": (hidden.consistency @ mu_tilde == 0).labelled(hidden.row_names),
        "hidden": (used <= mu[split.inner] * tau_mu).labelled(hidden.names),
        "observed": (mu[split.observed] * tau_mu >= 1).labelled(split.observed_names),
        "mixed edges": (used[split.mixed_end] <= mu[split.mixed] * tau_mu).labelled(split.mixed_names),
        "total": (hidden.totals(h) @ mu_tilde == tau_tilde).labelled(hidden.variable_names(h)),
        "condition": mu_x + tau_tilde == 1,
        "not x": i_hidden <= 0,
        "rest not x": i_mu * tau_mu - mu_x - i_hidden <= 0,
    }
    if as_printed:
        del rows["mixed edges"]
    return Program.minimize(mu_x, rows, name="Eq. (5.3) as printed" if as_printed else "Eq. (5.3)")
