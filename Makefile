# Each target first creates .venv and installs the package, if that has not been done.
#
#   make sweep     run an experiment: make sweep CONFIG=my.yaml ARGS="--workers 4"
#   make test      run the tests: make test ARGS="tests/config -x"
#   make test-slurm, make test-ray-jobs    run the scripts in configs/cluster/ for real (as root)
#   make records   measure the presets again, in one or two CPU hours
#   make lint      check style, types and the floors of imports
#   make schema    rewrite configs/schema.json after a change to the config's keys

CONFIG ?= configs/tengstrand.yaml
PYTHON ?= $(shell for python in python3 python3.14 python3.13 python3.12 python3.11; do \
	$$python -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null \
	&& echo $$python && break; done)

RUN := .venv/bin/python -m
# A network and processes of its own. The shell stays, to reap orphans.
ISOLATED := unshare --net --uts --pid --mount-proc --kill-child sh -c '"$$@"; exit' -

.PHONY: sweep test test-slurm test-ray-jobs records lint schema

sweep: .venv/installed
	$(RUN) experiments.sweep "$(CONFIG)" $(ARGS)

test: .venv/installed-dev
	$(RUN) pytest --numprocesses auto --maxprocesses 4 --dist loadfile $(ARGS)

test-slurm: .venv/installed-dev
	$(ISOLATED) $(RUN) pytest tests/cluster/batch/check_slurm.py $(ARGS)

# The Jobs API needs ray[default], which the other tests should go without.
test-ray-jobs: .venv/installed
	$(RUN) venv .venv/jobs
	.venv/jobs/bin/pip install --quiet --disable-pip-version-check --editable . pytest "ray[default]"
	$(ISOLATED) .venv/jobs/bin/python -m pytest tests/cluster/batch/check_ray_jobs.py $(ARGS)

records: .venv/installed
	for config in configs/records/*.yaml; do $(RUN) experiments.sweep $$config || exit; done
	$(RUN) experiments.records results/record-* > results/records/summary.csv

lint: .venv/installed-dev
	$(RUN) ruff check .
	$(RUN) ruff format --check .
	$(RUN) mypy
	.venv/bin/lint-imports --no-cache

schema: .venv/installed
	$(RUN) experiments.config.schema configs/schema.json

# pip is the last thing that venv writes, so a half-made environment is made again.
.venv/bin/pip:
	$(or $(PYTHON),$(error Python 3.11 or later is needed; name yours with PYTHON=...)) -m venv .venv

.venv/installed: pyproject.toml | .venv/bin/pip
	$(RUN) pip install --quiet --disable-pip-version-check --editable .
	touch $@

.venv/installed-dev: pyproject.toml | .venv/bin/pip
	$(RUN) pip install --quiet --disable-pip-version-check --editable ".[dev]"
	touch $@ .venv/installed
