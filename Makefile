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

bench: andon
	@scripts/install-packages bench
	@scripts/python-environment bench/requirements.txt .cache/bench
	.cache/bench/bin/python bench/file_to_report.py

clean:
	rm -rf build build-sanitize
