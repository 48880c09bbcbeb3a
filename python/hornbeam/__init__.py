"""Fast boosted trees with the interfaces of XGBoost and scikit-learn."""
