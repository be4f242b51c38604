"""Benchmarks. Each compares its subjects side by side in one run."""
