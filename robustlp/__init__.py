"""Sharp bounds on probabilities when only some marginal tables are known, each with its proof."""

from robustlp._lazy import lazy_exports

__getattr__, __dir__, __all__ = lazy_exports(
    __name__,
    {
        "datasets": ["datasets"],
        "classifier.estimator": ["RobustClassifier"],
        "errors": [
            "ImpossibleCondition",
            "InconsistentMarginals",
            "InvalidInput",
            "InvalidTable",
            "MissingExtra",
            "NotApplicable",
            "RobustLPError",
            "SolverError",
            "TimeLimit",
            "TooLarge",
            "UnknownName",
            "VerificationError",
        ],
        "claims": ["claims", "Claim", "verify"],
        "lp": ["lp", "Infeasible", "Program", "Unbounded", "Variable"],
        "marginals": ["Marginals"],
        "model.events": ["Event", "at_least"],
        "model.quantities": ["E", "P"],
        "plot": ["plot"],
        "programs.numbered": ["paper_program"],
        "query.bound": ["Bound", "write_proof"],
        "query.bounds": ["bounds", "lower", "upper"],
        "query.joint": ["joint_bounds"],
        "reading": ["read_marginals", "read_records", "reconcile"],
    },
)
