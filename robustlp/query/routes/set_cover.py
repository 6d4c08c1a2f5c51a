from robustlp.errors import NotApplicable


def set_cover(problem, end, options):
    raise NotApplicable("Set cover is not wired yet.")
