# Each target sets up the environments that it needs under .env/, so nothing has to be installed or activated first.

TOOLS := PATH="$(CURDIR)/.env/build/bin:$$PATH"

.PHONY: build demo test lint format bench sanitize fuzz install package wheel check-install check-arm cuda clean

build: .env/build/.ready
	@test build/build.ninja -nt $< || $(TOOLS) cmake --preset default
	@$(TOOLS) cmake --build --preset default --target soundmark

demo: build
	@scripts/demo.sh

test: build .env/test/.ready
	$(TOOLS) cmake --build --preset default
	$(TOOLS) ctest --preset default --parallel --progress
	$(TOOLS) .env/test/bin/python -m pytest

lint: build .env/lint/.ready
	scripts/lint.sh

format: .env/lint/.ready
	scripts/lint.sh --format

# For example: make bench BENCH="predict --recipes multires"
bench: build .env/peers/.ready
	@$(TOOLS) cmake --build --preset default --target bench_signal bench_library _native
	.env/peers/bin/python benchmarks/compare.py $(BENCH)

sanitize: .env/build/.ready .env/lint/.ready
	for preset in address thread; do export $(TOOLS) && cmake --preset $$preset && \
	  cmake --build --preset $$preset && ctest --preset $$preset --parallel || exit; done

# For example: make fuzz FUZZ="60 table recipe"
FUZZ ?= 600
fuzz: .env/build/.ready .env/lint/.ready
	$(TOOLS) cmake --preset address
	$(TOOLS) cmake --build --preset address --target tests/fuzz/all
	scripts/fuzz.sh $(FUZZ)

PREFIX ?= $(HOME)/.local

install: build
	$(TOOLS) cmake --build --preset default --target soundmark_library
	$(TOOLS) cmake --install build --strip --prefix "$(PREFIX)"

# An archive in dist/ that runs wherever it is unpacked.
package: NAME = soundmark-$(shell build/bin/soundmark --version | cut -d' ' -f2)-linux-x86_64
package: build
	rm -rf build/package && mkdir -p dist
	$(MAKE) install PREFIX=$(CURDIR)/build/package/$(NAME)
	tar -C build/package -I 'gzip -2' -cf dist/$(NAME).tar.gz $(NAME)

wheel: .env/build/.ready
	$(TOOLS) python -m pip wheel --no-deps --wheel-dir dist .

check-install:
	scripts/check_install.sh

check-arm: .env/build/.ready
	scripts/check_arm.sh

# The same program in build-cuda/, with a trainer that can use NVIDIA GPUs.
cuda: .env/cuda/.ready
	.env/cuda/bin/cmake --preset cuda
	.env/cuda/bin/cmake --build --preset cuda --target soundmark

clean:
	rm -rf build build-* dist

.env/build/.ready: environment.yml
	@scripts/create_environment.sh $< $(@D)
	@touch $@

# The override lets it be made on a machine without a GPU, such as a cluster's login node.
.env/cuda/.ready: environment.yml environments/cuda.sed
	@mkdir -p .env && sed -f environments/cuda.sed $< > .env/cuda.yml
	@CONDA_OVERRIDE_CUDA=13.0 scripts/create_environment.sh .env/cuda.yml $(@D)
	@touch $@

.env/%/.ready: environments/%.yml
	@scripts/create_environment.sh $< $(@D)
	@touch $@
