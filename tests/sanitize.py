"""Run the kernels' tests under AddressSanitizer: python -m tests.sanitize [PYTEST ARGUMENTS]

Every Cython module is compiled anew in a copy of the checkout, so the modules in use stay as they are.
It needs Linux and gcc. The copy is kept in build/sanitize, and a later run compiles only what changed.
"""

import os
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
COPY = ROOT / "build/sanitize"
FOLDERS = ("heritrix_py", "indexer", "replay", "profiles", "tests", "docs")
KERNEL_TESTS = (
    "tests/text/test_languages.py",
    "tests/text/test_tokens.py",
    "tests/web/test_headers.py",
    "tests/warc",
    "tests/extract/scanner",
    "tests/extract/test_documents.py",
    "tests/extract/test_links.py",
    "tests/indexer/postings",
    "tests/indexer/segments",
    "tests/indexer/matching",
    "tests/indexer/links",
    "tests/indexer/attributes",
    "tests/indexer/test_passages.py",
    "tests/indexer/test_searching.py",
    "tests/replay/rewriting/test_rewriting.py",
    "tests/fuzz",
)
# Other programs inherit the preloaded sanitizer, and wget and browsers do not run under it.
SELECTION = ("-k", "not wget")
FLAGS = "-fsanitize=address -fno-omit-frame-pointer -O0 -g1"


def copy_sources():
    """Bring the copy up to date. File times are kept, because Cython goes by them."""
    compiled = {".so", ".c"}
    for folder in FOLDERS:
        ignored = shutil.ignore_patterns("__pycache__", *(f"*{suffix}" for suffix in compiled))
        shutil.copytree(ROOT / folder, COPY / folder, ignore=ignored, dirs_exist_ok=True)
        for path in list((COPY / folder).rglob("*.*")):
            if (
                path.is_file()
                and path.suffix not in compiled
                and not (ROOT / path.relative_to(COPY)).exists()
            ):
                path.unlink()


def compile_kernels():
    """Compile, and return the modules' names."""
    kernels = sorted(path.relative_to(COPY) for folder in FOLDERS for path in (COPY / folder).rglob("*.pyx"))
    script = (
        "import os, sys, setuptools, Cython.Build;"
        "setuptools.setup(packages=[], ext_modules=Cython.Build.cythonize(sys.argv[1:], quiet=True),"
        "script_args=['--quiet', 'build_ext', '--inplace', f'--parallel={os.cpu_count()}'])"
    )
    flags = {"CC": "gcc", "CFLAGS": FLAGS, "LDFLAGS": FLAGS}
    print(f"Compiling {len(kernels)} kernels with {FLAGS}", flush=True)
    subprocess.run([sys.executable, "-c", script, *kernels], cwd=COPY, env=os.environ | flags, check=True)
    return [".".join(path.with_suffix("").parts) for path in kernels]


def sanitized_environment():
    # Python is not instrumented, so the sanitizer must be loaded first, with C++'s library beside it.
    libraries = [
        subprocess.check_output(["gcc", f"-print-file-name={name}"], text=True).strip()
        for name in ("libasan.so", "libstdc++.so.6")
    ]
    return os.environ | {
        "LD_PRELOAD": " ".join(libraries),
        "ASAN_OPTIONS": "detect_leaks=0:allocator_may_return_null=1",
        "PYTHONMALLOC": "malloc",
        "PYTHONPATH": str(COPY),
        "HERITRIX_PY_TEST_DATA": os.environ.get("HERITRIX_PY_TEST_DATA", str(ROOT.parent / "shared/data")),
    }


def check_instrumented(modules, environment):
    """Passing tests would prove nothing if Python found the ordinary modules."""
    script = "import importlib, sys\nfor name in sys.argv[1:]: print(importlib.import_module(name).__file__)"
    command = [sys.executable, "-c", script, *modules]
    for path in subprocess.check_output(command, cwd=COPY, env=environment, text=True).splitlines():
        if b"__asan_init" not in Path(path).read_bytes():
            sys.exit(f"{path} was not built with the sanitizer. Delete {COPY} and run this again.")


def main():
    if sys.platform != "linux" or not shutil.which("gcc"):
        sys.exit("This needs Linux and gcc.")
    copy_sources()
    environment = sanitized_environment()
    check_instrumented(compile_kernels(), environment)
    tests = sys.argv[1:] or [*SELECTION, *KERNEL_TESTS]
    # The sanitizer reports on the real stderr and ends the process, so pytest must not capture that.
    pytest = [sys.executable, "-m", "pytest", "-c", ROOT / "pyproject.toml", "--rootdir=.", "--confcutdir=."]
    return subprocess.run([*pytest, "-q", "--capture=sys", *tests], cwd=COPY, env=environment).returncode


if __name__ == "__main__":
    try:
        sys.exit(main())
    except subprocess.CalledProcessError as error:
        sys.exit(f"A step failed with status {error.returncode}; its own message is above.")
