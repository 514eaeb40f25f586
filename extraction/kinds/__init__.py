"""The registry of record kinds, and extraction of any kind that rules define."""
