"""Generated training data for the place models, and their trainers. `benchmarks/train_places.py` runs them."""
