# Each target installs the Debian packages that it needs, if they are missing.
.PHONY: andon core demo demo-images demo-vibration demo-cycles wheel deb references test-tools test sanitize lint fuzz bench bench-python bench-fleet bench-images bench-deep bench-judge bench-graphs bench-paper bench-inspect bench-line bench-plant bench-signals bench-llm local-model experience clean

# TORCH names the `torch` folder of PyTorch's wheel, to build against instead of Debian's libtorch.
NEURAL = -DANDON_NEURAL=ON $(if $(TORCH),-DANDON_TORCH="$(TORCH)")
WITH_PYTHON = -DANDON_PYTHON=ON -DPython_EXECUTABLE=/usr/bin/python3
SYSTEM_PYTHON = PATH="/usr/bin:$$PATH" # the one that the module is built for
EVERYTHING = $(NEURAL) $(WITH_PYTHON) -DANDON_TESTS=ON

andon:
	@scripts/install-packages build neural
	@cmake --preset release $(NEURAL) >/dev/null
	@cmake --build build --target andon andon_neural andon_demo_log andon_demo_wear andon_demo_parts

# Without the module for images and deep methods.
core:
	@scripts/install-packages build
	@test -f build/build.ninja || cmake --preset release
	@cmake --build build --target andon andon_demo_log andon_demo_wear

demo: core
	@mkdir -p build/demo
	@build/andon_demo_wear build/demo/pump.csv
	build/andon run build/demo/pump.csv --healthy 2024-01-01..2024-04-30 --limit "Bearing DE temp > 95" \
	    --task "Cooling water pump; find blockages and wear" --out "$(CURDIR)/build/demo"

demo-images: andon
	@build/andon_demo_parts build/demo-images/plates
	build/andon run build/demo-images/plates --task "Stamped plates; find scratches and missing holes" \
	    --out "$(CURDIR)/build/demo-images"

demo-vibration: core
	@cmake --build build --target andon_demo_bearing
	@build/andon_demo_bearing build/demo-vibration/motor
	build/andon run build/demo-vibration/motor --healthy 30 --rpm 1500 --bearing balls=9,ball=7.94,pitch=39.04 \
	    --task "Motor; find a damaged bearing" --out "$(CURDIR)/build/demo-vibration"

demo-cycles: core
	@cmake --build build --target andon_demo_press
	@mkdir -p build/demo-cycles
	@build/andon_demo_press build/demo-cycles/good.csv build/demo-cycles/today.csv
	build/andon run build/demo-cycles/good.csv --test build/demo-cycles/today.csv --cycle Cycle \
	    --task "Press that seats a bush" --out "$(CURDIR)/build/demo-cycles"

# PYTHON names the interpreter that the wheel is for.
PYTHON ?= python3
wheel:
	@scripts/install-packages build package
	@scripts/python-environment packaging/requirements.txt .cache/packaging
	scripts/build-wheel $(PYTHON) dist

deb: andon
	@scripts/install-packages package
	@cmake --build build --target andon_cpp andon_manual
	cpack --config build/CPackConfig.cmake -B build/deb
	mkdir -p dist && cp build/deb/*.deb dist

references: core
	@cmake --build build --target andon_reference
	python3 scripts/references.py build

test-tools:
	@scripts/install-packages build neural python package test
	@scripts/python-environment tests/cli/client-requirements.txt .cache/clients
	@$(SYSTEM_PYTHON) scripts/python-environment tests/python/requirements.txt .cache/python
	@scripts/python-environment packaging/requirements.txt .cache/packaging

test: test-tools
	cmake --preset release $(EVERYTHING)
	cmake --build --preset release
	ctest --preset release --parallel $(shell nproc)

QUICK_ASAN = malloc_context_size=4:quarantine_size_mb=64:allocator_release_to_os_interval_ms=-1
# The unit tests borrow the ordinary build's module. Whole runs with it are too slow here, and are left to `make test`.
# The leak check can crash on the thread-local storage of a module that was loaded later, unless it is told so.
sanitize:
	@scripts/install-packages build test sanitize
	@scripts/python-environment tests/cli/client-requirements.txt .cache/clients
	cmake --preset sanitize --fresh
	cmake --build --preset sanitize
	ASAN_OPTIONS=intercept_tls_get_addr=0:$(QUICK_ASAN) \
	ANDON_NEURAL_MODULE="$(CURDIR)/build/libandon_neural.so" ctest --preset sanitize --parallel $(shell nproc) -E '^cli'
	ASAN_OPTIONS=$(QUICK_ASAN) ctest --preset sanitize --parallel $(shell nproc) -R '^cli' -E '_clients$$'

lint:
	@scripts/install-packages build neural python test lint
	cmake --preset release $(EVERYTHING)
	cmake --build --preset release
	scripts/lint

FUZZ_SECONDS ?= 300
fuzz:
	@scripts/install-packages build sanitize fuzz
	scripts/fuzz $(FUZZ_SECONDS)

# BENCH_PYTHON names an interpreter that already has the peers, and BENCH_TABLES a folder of labelled tables.
BENCH_PYTHON ?= .cache/bench/bin/python
bench: core
	@scripts/install-packages bench
	@cmake --build build --target andon_bare_method
	@test "$(origin BENCH_PYTHON)" != file || scripts/python-environment bench/requirements.txt .cache/bench
	$(BENCH_PYTHON) -B bench/speed.py $(BENCH_ARGS)
	$(if $(BENCH_ARGS),,$(BENCH_PYTHON) -B bench/file_to_report.py)
	$(if $(BENCH_TABLES),$(BENCH_PYTHON) -B bench/agreement.py $(BENCH_TABLES))

bench-python bench-fleet:
	@scripts/install-packages build python bench test
	@$(SYSTEM_PYTHON) scripts/python-environment tests/python/requirements.txt .cache/python
	@cmake --preset release $(WITH_PYTHON) >/dev/null
	@cmake --build build --target andon andon_python andon_library_calls
	PYTHONPATH="$(CURDIR)/build/python" .cache/python/bin/python -B bench/$(if $(@:bench-python=),fleets.py,python_calls.py) --write $(BENCH_ARGS)
	$(if $(@:bench-python=),,PYTHONPATH="$(CURDIR)/build/python" .cache/python/bin/python -B bench/estimators.py --write)

# BENCH_IMAGES names a folder of sets in the layout of MVTec AD.
IMAGES_PYTHON ?= .cache/bench-images/bin/python
bench-images: andon
	@scripts/install-packages bench
	@cmake --build build --target andon_backbone_layers andon_sentence_embeddings
	@test "$(origin IMAGES_PYTHON)" != file || scripts/python-environment bench/image-requirements.txt .cache/bench-images
	$(IMAGES_PYTHON) -B bench/backbones.py
	$(IMAGES_PYTHON) -B bench/sentences.py
	$(if $(BENCH_IMAGES),$(IMAGES_PYTHON) -B bench/images.py $(BENCH_IMAGES))

# BENCH_DATA names a folder with the folders `tabular`, `timeseries`, `graph` and `image`.
DEEP_PYTHON ?= .cache/bench-deep/bin/python
BENCH_DATA ?= ../shared/data
BENCH_SERIES ?= nab_ambient_temperature ucr_135 skab_other_11
bench-deep: andon
	@scripts/install-packages bench
	@cmake --build build --target andon_bare_method andon_bare_forecaster
	@test "$(origin DEEP_PYTHON)" != file || scripts/python-environment bench/deep-requirements.txt .cache/bench-deep
	$(DEEP_PYTHON) -B bench/deep_tables.py $(BENCH_DATA)/tabular
	$(DEEP_PYTHON) -B bench/deep_forecasts.py $(addprefix $(BENCH_DATA)/timeseries/,$(BENCH_SERIES))
	$(DEEP_PYTHON) -B bench/series_detectors.py $(BENCH_DATA)/timeseries

bench-judge: andon
	python3 -B bench/judges.py $(BENCH_DATA) --write

bench-graphs: andon
	python3 -B bench/graphs.py $(BENCH_DATA) --write

bench-paper: andon
	python3 -B bench/paper.py $(BENCH_DATA) --write $(BENCH_ARGS)

bench-inspect: andon
	python3 -B bench/inspection.py $(BENCH_DATA)/image --write $(BENCH_ARGS)

bench-line: core
	@scripts/install-packages bench test
	@test "$(origin BENCH_PYTHON)" != file || scripts/python-environment bench/requirements.txt .cache/bench
	$(BENCH_PYTHON) -B bench/line_speed.py --write
	python3 -B bench/line_faults.py --write
	python3 -B bench/line_learning.py $(BENCH_DATA)/timeseries --write
	python3 -B bench/line_operators.py $(BENCH_DATA) $(BENCH_DATA)/../tools/pump.py --write
	@scripts/python-environment tests/cli/client-requirements.txt .cache/clients
	.cache/clients/bin/python -B bench/console_size.py --write

bench-plant: core
	@scripts/install-packages test
	@scripts/python-environment tests/cli/client-requirements.txt .cache/clients
	PYTHONPATH=tests/cli .cache/clients/bin/python -B bench/plant_scale.py --write $(BENCH_ARGS)
	PYTHONPATH=tests/cli .cache/clients/bin/python -B bench/plant_faults.py --write

bench-signals: core
	@scripts/install-packages bench
	@cmake --build build --target andon_curve_features
	@test "$(origin BENCH_PYTHON)" != file || scripts/python-environment bench/requirements.txt .cache/bench
	$(BENCH_PYTHON) -B bench/vibration_speed.py
	$(BENCH_PYTHON) -B $(BENCH_DATA)/../tools/signals.py bearings lives cycles
	$(BENCH_PYTHON) -B $(BENCH_DATA)/../tools/signals.py bearings lives cycles --baseline

# Serves until it is stopped.
local-model:
	@scripts/install-packages bench
	scripts/local-model

BENCH_MODELS ?= --model='--llm-url http://127.0.0.1:8080/v1 --llm-model SmolLM2-1.7B-Instruct'
bench-llm: andon
	python3 -B bench/language_models.py $(BENCH_DATA) --write $(BENCH_MODELS) $(BENCH_ARGS)

# Runs only the plans that have no record yet, and then trains the judges that Andon ships with.
experience: andon
	python3 -B bench/experience.py $(BENCH_DATA)
	for judge in profile semantic; do \
	    build/andon judge train --judge $$judge --experience assets/judge/experience --out assets/judge/$$judge.judge || exit; \
	done
	@cmake --build build --target andon

clean:
	rm -rf build build-fuzz build-sanitize dist
