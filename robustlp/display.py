"""How marginals, bounds, witnesses and certificates show in a terminal and in a notebook."""

from html import escape

# These classes keep MathJax from reading a pair of $ in a name as a formula.
_PLAIN = 'class="tex2jax_ignore mathjax_ignore"'


def preformatted(text: str) -> str:
    return f'<pre {_PLAIN} style="white-space: pre-wrap">{escape(text)}</pre>'
