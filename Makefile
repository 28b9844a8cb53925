# Shorthands for run.py, and the checks that need Linux and root.
#
#   make sweep     run an experiment: make sweep CONFIG=my.yaml ARGS="--workers 4"
#   make test      run the tests: make test ARGS="tests/config -x"
#   make lint      check style, types and the layers of imports
#   make schema    rewrite configs/schema.json after a change to the config's keys
#   make records   measure the presets again, in two or three CPU hours
#   make test-slurm, test-ray-jobs               run the scripts in configs/cluster/ for real
#   make test-windows, test-arm, test-versions   see docs/platforms.md

CONFIG ?= configs/tengstrand.yaml
PYTHON ?= python3

RUN := .venv/bin/python -m
# A network and processes of its own. The shell stays, to reap orphans.
ISOLATED := unshare --net --uts --pid --mount-proc --kill-child sh -c '"$$@"; exit' -

.PHONY: sweep test lint schema records install install-dev
.PHONY: test-slurm test-ray-jobs test-windows test-arm test-versions

sweep:
	$(PYTHON) run.py sweep "$(CONFIG)" $(ARGS)

test lint:
	$(PYTHON) run.py $@ $(ARGS)

schema: install
	$(RUN) tools.schema configs/schema.json

records: install
	for config in configs/records/*.yaml; do $(RUN) experiments.sweep $$config || exit; done
	$(RUN) benchmarks.records results/record-* > results/records/summary.csv

test-slurm: install-dev
	$(ISOLATED) $(RUN) pytest tests/cluster/batch/check_slurm.py $(ARGS)

# The Jobs API needs ray[default], which the other tests should go without.
test-ray-jobs: install
	$(RUN) venv .venv/jobs
	.venv/jobs/bin/pip install --quiet --disable-pip-version-check --editable . pytest "ray[default]"
	$(ISOLATED) .venv/jobs/bin/python -m pytest tests/cluster/batch/check_ray_jobs.py $(ARGS)

test-windows test-arm test-versions: test-%:
	$(PYTHON) run.py install dev platforms
	$(RUN) pytest --capture=no tests/platforms/check_$*.py $(ARGS)

install:
	$(PYTHON) run.py install

install-dev:
	$(PYTHON) run.py install dev
