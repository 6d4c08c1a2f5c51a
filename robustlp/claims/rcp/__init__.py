"""The statements of Wald and Globerson's *Robust Conditional Probabilities*, and of our results beyond it."""
