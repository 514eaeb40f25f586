"""A linear classifier that predicts whether a page contains an address, so that other pages skip extraction."""
