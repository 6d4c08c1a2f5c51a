import numpy as np

import robustlp as rl

ODD = "<b>$x_1$%"


def test_small_tables_are_shown_whole_and_names_stay_text():
    mu = rl.Marginals({(ODD, "b"): [[30, 10], [20, 40]], ("c",): [25, 75]}, {ODD: ["no", "<i>"]})
    mu = mu.assuming({"b": 1, "c": 1}, between=(0.3, 0.4))
    lines = [line.split() for line in repr(mu).splitlines()]
    assert ["<i>", "20", "40"] in lines and "100 records" in repr(mu) and "Assumed: 0.3 ≤" in repr(mu)
    bound = rl.lower(mu, {ODD: "<i>", "c": 1}, exact=True)
    assert "probability" in repr(bound.witness) and "multipliers" in repr(bound.certificate)
    for shown in mu, bound, bound.witness, bound.certificate:
        html = shown._repr_html_()
        assert (
            ODD in repr(shown)
            and "&lt;b&gt;$x_1$%" in html
            and "<i>" not in html
            and "mathjax_ignore" in html
        )


def test_large_ones_are_cut_short():
    mu = rl.Marginals({(i, i + 1): np.eye(30) + 1 for i in range(300)})
    bound = rl.upper(mu, dict.fromkeys(range(301), 0))
    assert "294 more tables" in repr(mu) and "(20 more)" in repr(mu)
    for shown in mu, bound, bound.witness, bound.certificate:
        assert len(repr(shown).splitlines()) < 100 and max(map(len, repr(shown).splitlines())) < 120
    assert "In no table: (x)" in repr(rl.Marginals({}, values={"x": [0, 1]}))
