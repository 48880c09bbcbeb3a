"""The parts of `hornbeam.tune`: search spaces, and cross-validation for each family."""
