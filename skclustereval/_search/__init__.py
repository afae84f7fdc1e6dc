"""The search loop, its sources of candidates, and the estimators on top of it."""
