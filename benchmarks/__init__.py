"""The benchmarks, run by `python -m benchmarks`. See docs/benchmarks.md."""
