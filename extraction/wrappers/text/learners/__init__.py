"""The text learners. Each has `fit(training_set)`, and `PROGRAM`, the type that `fit` returns."""
