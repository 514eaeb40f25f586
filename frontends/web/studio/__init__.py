"""The wrapper studio: label a record by clicking its fields, and preview the learned wrapper's output."""
