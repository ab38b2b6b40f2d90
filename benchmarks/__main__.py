"""The benchmark command."""

import argparse
import importlib
import json
import os
import pkgutil
import platform
import sys
import tempfile
from pathlib import Path
from types import ModuleType

from benchmarks import suites
from benchmarks.harness.results import Row, table
from benchmarks.harness.trial import ROOT, BenchmarkError, Trial


def main() -> int:
    """Run the chosen benchmarks. The status is 1 if one could not run; a missed target is only reported."""
    known = {
        found.name.replace("_", "-"): importlib.import_module(f"{suites.__name__}.{found.name}")
        for found in pkgutil.iter_modules(suites.__path__)
    }
    parser = _parser(known)
    options = parser.parse_args()
    groups = {name: {name, name.partition("-")[0]} for name in known}
    if unknown := set(options.names).difference(*groups.values()):
        parser.error(f'there is no benchmark "{min(unknown)}". Choose from {", ".join(known)}.')
    for path in (options.json, options.markdown):
        if path and (path.is_dir() or not os.access(path.parent, os.W_OK)):
            parser.error(f"cannot write {path}. Name a file in a folder that exists.")

    rows: list[Row] = []
    failures = {}
    for name, suite in known.items():
        if not options.names or groups[name].intersection(options.names):
            print(f"Running {name}", file=sys.stderr)
            try:
                _run(suite, options.quick, rows)
            except (BenchmarkError, OSError) as error:
                failures[name] = str(error)
                print(f"{name} failed: {error}", file=sys.stderr)
            except KeyboardInterrupt:
                _report(rows, failures | {name: "interrupted"}, options)
                raise
    _report(rows, failures, options)
    return 1 if failures else 0


def _parser(known: dict[str, ModuleType]) -> argparse.ArgumentParser:
    listing = [f"  {name:<23}{(suite.__doc__ or '').splitlines()[0]}" for name, suite in known.items()]
    parser = argparse.ArgumentParser(
        prog="python -m benchmarks",
        description="Measure heritrix-py beside its peers and against its targets.",
        epilog="\n".join(["benchmarks:", *listing]),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("names", nargs="*", metavar="NAME", help="a benchmark, or a group such as crawl")
    parser.add_argument("--quick", action="store_true", help="smaller workloads and fewer rounds")
    parser.add_argument("--json", type=Path, metavar="FILE", help="also write the figures as JSON")
    parser.add_argument("--markdown", type=Path, metavar="FILE", help="also write the table to a file")
    return parser


def _run(suite: ModuleType, quick: bool, rows: list[Row]) -> None:
    # Not the system's temporary folder: that may be held in memory, where syncing costs nothing.
    (ROOT / "build").mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory(prefix="bench-", dir=ROOT / "build") as scratch:
        rows.extend(suite.run(Trial(Path(scratch), quick)))


def _report(rows: list[Row], failures: dict[str, str], options: argparse.Namespace) -> None:
    machine = f"{platform.system()}, {os.cpu_count()} cores, Python {platform.python_version()}"
    caveat = " Quick run: the figures are rough." if options.quick else ""
    failed = f" Failed: {', '.join(failures)}." if failures else ""
    text = f"{table(rows)}\n\n{machine}.{caveat}{failed}\n"
    print(text, end="")
    if options.markdown:
        options.markdown.write_text(text, encoding="utf-8")
    if options.json:
        figures = [row.as_json() for row in rows]
        document = {"format": 1, "machine": machine, "quick": options.quick, "failures": failures}
        options.json.write_text(json.dumps(document | {"rows": figures}, indent=2) + "\n")


if __name__ == "__main__":
    try:
        sys.exit(main())
    except KeyboardInterrupt:
        sys.exit(130)
