"""Programs for people: an outline that summarises, and its text, HTML and LaTeX."""
