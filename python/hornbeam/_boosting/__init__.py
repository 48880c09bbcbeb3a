"""XGBoost-style training, beneath `Booster`, `train` and `cv`."""
