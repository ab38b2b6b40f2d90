# Every target sets up what it needs. All that must be there already: Python 3.11+, a C compiler and make.
PYTHON ?= python3
BIN := .venv/bin
KERNELS := $(shell find heritrix_py indexer replay -name '*.pyx' -o -name '*.pxd' -o -name '*.h')
# Many tests wait out real delays, so more processes than cores finish sooner.
IN_PARALLEL := -n $$(($$(getconf _NPROCESSORS_ONLN) + 2)) --dist loadfile
PYTEST := $(BIN)/python -m pytest $(IN_PARALLEL)

.PHONY: demo test test-slow test-oldest bench sanitize lint dist trial setup peers clean

demo: setup
	$(BIN)/heritrix-py demo -c build/demo

test: setup
	$(PYTEST) -m 'not slow'

test-slow: setup
	$(PYTEST) -m slow

# The oldest that we claim to work with: SQLite 3.34, and each dependency at its lower bound. Linux only.
# The system's SQLite comes second, for two functions that Python links to and we never call.
OLDEST := build/oldest
test-oldest: $(OLDEST)/installed $(OLDEST)/sqlite
	export LD_PRELOAD="$(CURDIR)/$(OLDEST)/sqlite/lib/libsqlite3.so.0 $$($(CC) -print-file-name=libsqlite3.so.0)" \
	  && $(OLDEST)/bin/python -c 'import sqlite3; assert sqlite3.sqlite_version_info[:2] == (3, 34)' \
	  && $(OLDEST)/bin/python -m pytest $(IN_PARALLEL) -m 'not slow' $(ARGS)

$(OLDEST)/sqlite: | $(OLDEST)/installed
	micromamba create -q -y -p $(CURDIR)/$@ -c conda-forge sqlite=3.34.0

$(OLDEST)/installed: .venv/installed
	$(PYTHON) -m venv --clear $(OLDEST)
	$(OLDEST)/bin/python -m pip install --quiet uv
	$(OLDEST)/bin/uv pip compile --quiet --python $(OLDEST)/bin/python --resolution lowest-direct \
	  --extra browser --extra cluster --extra notify --no-strip-extras pyproject.toml > $(OLDEST)/bounds.txt
	$(OLDEST)/bin/python -m pip install --quiet --requirement $(OLDEST)/bounds.txt --editable '.[dev]'
	touch $@

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/mypy --platform win32 --cache-dir .mypy_cache/win32
	$(BIN)/lint-imports

# The wheel is built from the source distribution, so a file that either lacks is missed.
dist: setup
	rm -rf dist
	$(BIN)/python -m build --quiet

# The wheel, in a new environment outside the checkout.
trial: dist
	env=$$(mktemp -d) && trap 'rm -rf "$$env"' EXIT && $(PYTHON) -m venv "$$env" \
	  && "$$env/bin/python" -m pip install --quiet --no-compile dist/*.whl && "$$env/bin/python" tests/install/trial.py

setup: .venv/installed

.venv/installed: pyproject.toml setup.py $(KERNELS)
	@echo "Installing into .venv and compiling the kernels. This takes a minute or two, once."
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --editable '.[dev]'
	touch $@

# Other archiving tools, which tests and benchmarks compare with. Some are GPL, so they live apart.
peers: .peers/installed .peers/replaywebpage

.peers/installed: tests/peers.txt
	test -x .peers/bin/python || $(PYTHON) -m venv .peers
	.peers/bin/python -m pip install --quiet --requirement $<
	touch $@

# ReplayWeb.page, as built by its makers. It has all its dependencies inside, so npm only fetches it.
.peers/replaywebpage:
	mkdir -p $@.part
	tar -xzf $@.part/$$(npm pack --silent --pack-destination $@.part replaywebpage@2.5.3) -C $@.part
	mv $@.part/package $@ && rm -r $@.part

# A real web site: one of Debian's documentation packages, unpacked. Example: make .sites/postgresql-doc-15
.sites/%:
	mkdir -p .sites
	cd .sites && apt-get download $* && dpkg-deb -x $*_*.deb $*.part && rm $*_*.deb && mv $*.part $*

clean:
	rm -rf .venv .peers build dist *.egg-info
	find heritrix_py indexer replay \( -name '*.so' -o -name '*.c' \) -delete

# Options go in ARGS. Example: make bench ARGS='crawl --quick'
bench: setup
	$(BIN)/python -m benchmarks $(ARGS)

# The kernels' tests, with every Cython module built under AddressSanitizer in a scratch copy.
sanitize: setup
	$(BIN)/python -m tests.sanitize
