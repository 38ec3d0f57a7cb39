# Shortcuts for CMake and CTest.
#
#   make           build build/bin/stallcast
#   make demo      build it and run an example
#   make test      run the tests; test-all adds those that need large programs
#   make bench     measure its speed, beside Oclgrind's and PoCL's
#   make accuracy  rebuild docs/accuracy.md from the measurements in DATA; with TABLES="NAME ...",
#                  only print the figures of those
#   make install   install under PREFIX (default /usr/local), within DESTDIR if that is set
#   make deb       build a Debian package
#   make fuzz      fuzz each parser for SECONDS (default 60); TARGETS="NAME ..." chooses some
#   make lint      check the format, and run clang-tidy and the scripts' linters
#   make clean
#
# All but plain `make` and `make clean` first install missing packages, where apt-get offers them.

BUILD ?= build
JOBS ?= $(shell nproc)
CMAKE_FLAGS ?=
CTEST_FLAGS ?=
DATA ?= ../shared/measured
TABLES ?=
PREFIX ?= /usr/local
SECONDS ?= 60
TARGETS ?=
# The static analyzer's budget for each function. clang's default, 225000, takes about twenty times as long.
ANALYZER_NODES ?= 2500

# The make that CMake starts has its own -j.
CMAKE = MAKEFLAGS=--no-print-directory cmake
CTEST = ctest --test-dir $(BUILD) --parallel $(JOBS) --output-on-failure --no-tests=error $(CTEST_FLAGS)

define build
	@$(CMAKE) -S . -B $(BUILD) --log-level=WARNING $(CMAKE_FLAGS)
	@$(CMAKE) --build $(BUILD) --parallel $(JOBS) --target $(1)
endef

.PHONY: all demo test-programs test test-all bench accuracy install deb fuzz lint clean
.NOTPARALLEL:

all:
	@scripts/packages check build
	$(call build,stallcast)

demo:
	@scripts/packages install build
	$(call build,stallcast)
	$(BUILD)/bin/stallcast sim @examples/sobel_ndrange.args

test-programs:
	@scripts/packages install build test
	$(call build,stallcast tests)

test: test-programs
	$(CTEST) --exclude-regex '^heavy_'

test-all: test-programs
	@scripts/packages install heavy deb
	$(CTEST)

bench:
	@scripts/packages install build test bench
	$(call build,bench-host)
	bench/run $(BUILD)/bin/stallcast

accuracy:
	@scripts/packages install build
	$(call build,accuracy-page)
	$(BUILD)/bin/accuracy-page $(if $(TABLES),show,write) "$(DATA)" $(TABLES)

install:
	@scripts/packages install build
	$(call build,shipped)
	$(CMAKE) --install $(BUILD) --prefix "$(PREFIX)"

deb:
	@scripts/packages install build deb
	$(call build,shipped)
	cpack --config $(BUILD)/CPackConfig.cmake

fuzz: BUILD := $(BUILD)-fuzz
fuzz: CMAKE_FLAGS += -DSTALLCAST_SANITIZE=ON -DCMAKE_C_COMPILER=clang-22 \
	-DCMAKE_C_FLAGS=-fsanitize=fuzzer-no-link
fuzz:
	@scripts/packages install build fuzz
	$(call build,fuzzer)
	scripts/fuzz $(BUILD) $(SECONDS) $(TARGETS)

# clang-tidy needs only the compile commands, and cannot read GCC's precompiled headers.
lint:
	@scripts/packages install build test lint
	@$(CMAKE) -S . -B $(BUILD)-lint --log-level=WARNING -DCMAKE_DISABLE_PRECOMPILE_HEADERS=ON
	scripts/lint $(BUILD)-lint $(JOBS) $(ANALYZER_NODES)

clean:
	rm -rf $(BUILD) $(BUILD)-asan $(BUILD)-fuzz $(BUILD)-lint
