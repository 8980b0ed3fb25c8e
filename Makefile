# Each target installs the Debian packages that it needs, if they are missing.
.PHONY: andon demo test sanitize lint bench clean

andon:
	@scripts/install-packages build
	@test -f build/build.ninja || cmake --preset release
	@cmake --build build --target andon andon_demo_log

demo: andon
	@mkdir -p build/demo
	@build/andon_demo_log build/demo/pump.csv
	build/andon run build/demo/pump.csv --healthy 2000 --label fault \
	    --task "Cooling water pump; find blockages and wear" --out "$(CURDIR)/build/demo"

test:
	@scripts/install-packages build test
	cmake --preset release -DANDON_TESTS=ON
	cmake --build --preset release
	ctest --preset release --parallel $(shell nproc)

sanitize:
	@scripts/install-packages build test
	cmake --preset sanitize
	cmake --build --preset sanitize
	ctest --preset sanitize --parallel $(shell nproc)

lint:
	@scripts/install-packages build test lint
	cmake --preset release -DANDON_TESTS=ON
	cmake --build --preset release
	scripts/lint

# BENCH_PYTHON names an interpreter that already has the peers, and BENCH_TABLES a folder of labelled tables.
BENCH_PYTHON ?= .cache/bench/bin/python
bench: andon
	@scripts/install-packages bench
	@cmake --build build --target andon_bare_method
	@test "$(origin BENCH_PYTHON)" != file || scripts/python-environment bench/requirements.txt .cache/bench
	$(BENCH_PYTHON) -B bench/speed.py $(BENCH_ARGS)
	$(if $(BENCH_ARGS),,$(BENCH_PYTHON) -B bench/file_to_report.py)
	$(if $(BENCH_TABLES),$(BENCH_PYTHON) -B bench/agreement.py $(BENCH_TABLES))

clean:
	rm -rf build build-sanitize
