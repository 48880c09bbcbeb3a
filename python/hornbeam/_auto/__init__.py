"""The recipe behind AutoClassifier and AutoRegressor. `ensemble.fit_ensemble` runs it."""
