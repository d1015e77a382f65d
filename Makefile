# The commands that set up, build and check WIS. They need only micromamba, mamba or conda.

SHELL := bash
.SHELLFLAGS := -euo pipefail -c
.NOTPARALLEL:

PREFIX ?= $(HOME)/.local
JOBS ?= $(shell nproc)
CONDA ?= $(firstword $(foreach tool,micromamba mamba conda,$(shell command -v $(tool) >/dev/null && echo $(tool))))

BIN := .env/bin
# Without these, ccache passes over every file that uses a precompiled header.
export CCACHE_SLOPPINESS := pch_defines,time_macros,include_file_mtime,include_file_ctime

.PHONY: all demo test lint format install bundle clean

all: build/build.ninja
	$(BIN)/cmake --build build -j $(JOBS)

demo: build/build.ninja
	$(BIN)/cmake --build build -j $(JOBS) --target product saxpy
	build/bin/wis devices
	build/bin/wis run build/examples/bin/saxpy

test: all
	$(BIN)/ctest --test-dir build -j $(JOBS) --timeout 900 --output-on-failure --no-tests=error

# clang-tidy reads generated headers, so the build comes first.
lint: all
	$(BIN)/python .ci/lint.py --jobs $(JOBS)

format: .env/environment.yml
	$(BIN)/python .ci/lint.py --format

# $(call install-to,FOLDER,COMPONENTS)
install-to = for part in $(2); do $(BIN)/cmake --install build --strip --prefix "$(1)" --component $$part; done

install: build/build.ninja
	$(BIN)/cmake --build build -j $(JOBS) --target product
	$(call install-to,$(PREFIX),product nvidia)

bundle: all
	rm -rf build/bundle
	$(call install-to,$(CURDIR)/build/bundle,product nvidia checks)
	$(BIN)/llvm-strip build/bundle/test/lib/*

clean:
	rm -rf build

build/build.ninja: | .env/environment.yml
	$(BIN)/cmake -S . -B build -G Ninja

# The copy marks a finished environment and says what it was made from.
.env/environment.yml: environment.yml
	@if ! cmp -s $< $@; then \
	  if [ -z "$(CONDA)" ]; then \
	    echo "WIS needs micromamba, mamba or conda on PATH: https://mamba.readthedocs.io" >&2; exit 1; \
	  fi; \
	  rm -rf .env build; \
	  "$(CONDA)" env create --yes --prefix "$(CURDIR)/.env" --file $<; \
	fi
	@cp $< $@
