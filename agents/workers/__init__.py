"""The path of a page to a worker agent and its process."""
