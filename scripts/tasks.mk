# The goals that work on a machine with no PostgreSQL yet, and so cannot include PGXS.

# Debian's own interpreter is the one that sees Debian's python3-* packages.
PYTHON ?= /usr/bin/python3
JOBS ?= $(shell nproc)
BUILD_EXTENSION = $(MAKE) --no-print-directory --silent --jobs=$(JOBS) all

.PHONY: test demo demo-stop bench dist

test:
	@scripts/install-packages build run test
	@scripts/install-senders
	@echo 'Building the extension and the unit tests'
	@+$(BUILD_EXTENSION)
	@cmake -S . -B build/cmake -G Ninja -DUNITY=$(UNITY) --log-level=WARNING \
	  -DCORE_OBJECTS="$$($(MAKE) --no-print-directory --silent print-plain-objects)"
	@cmake --build build/cmake --parallel $(JOBS) --target unit_tests
	@$(PYTHON) -m scripts.run_tests build/cmake/unit_tests

# LOG reaches the script through the environment, so that any file name is safe.
demo: export COLUMNAR_DEMO_LOG = $(value LOG)
demo: export COLUMNAR_DEMO_OPTIONS = $(value LOG_OPTIONS)
demo:
	@scripts/install-packages build run
	@echo 'Building the extension, which takes a few minutes the first time'
	@+$(BUILD_EXTENSION)
	@$(PYTHON) -m scripts.demo

demo-stop:
	@$(PYTHON) -m scripts.demo stop

bench:
	@scripts/install-packages build run
	@scripts/install-peers
	@+$(BUILD_EXTENSION)
	@$(PYTHON) -m bench $(if $(ROWS),--rows=$(ROWS)) $(BENCH_OPTIONS) $(SECTIONS)

# Of the last commit.
dist:
	@mkdir -p build/dist
	@git archive --prefix=columnar-$(RELEASE)/ --output=build/dist/columnar-$(RELEASE).tar.gz HEAD
	@echo build/dist/columnar-$(RELEASE).tar.gz
