# make            the library and the command, in target/release
# make run        a sample kernel that prints
# make test       all tests
# make lint       formatting, clippy, ruff, mypy, the layers and the math functions' coefficients
# make bench      speed beside other runtimes; see docs/performance.md
# make install    with PREFIX, DESTDIR and ICD_DIR; also uninstall
# make deb        a Debian package, in target/debian
# make wheel      a wheel for pip, in target/dist
#
# With TARGET=aarch64, make, run, test and deb cross-build, and run what they have built under qemu.
# Each first installs the Debian packages that it needs and that are missing.

PREFIX ?= /usr/local
# Loaders look in /etc. For any other prefix, point OCL_ICD_VENDORS at this folder.
ICD_DIR ?= $(if $(filter /usr /usr/local,$(PREFIX:/=)),,$(PREFIX))/etc/OpenCL/vendors
DOC_DIR = $(PREFIX)/share/doc/cruller

BUILT = $(or $(CARGO_TARGET_DIR),target)
RELEASE = $(BUILT)/release
PYTHON = target/python
VERSION = $(shell sed -n 's/^version = "\(.*\)"/\1/p' Cargo.toml)

BUILD_PACKAGES = g++ llvm-22-dev clang-22 libclang-22-dev libzstd-dev zlib1g-dev ocl-icd-libopencl1 python3
TEST_PACKAGES = $(BUILD_PACKAGES) ocl-icd-opencl-dev python3-venv gdb spirv-tools
TESTS = --workspace
STRIP = strip

HOST := $(shell uname -m)
TARGET = $(HOST)
ifeq ($(filter x86_64-x86_64 x86_64-aarch64 aarch64-aarch64,$(HOST)-$(TARGET)),)
$(error Cruller builds for x86_64 and aarch64, and cross-builds for aarch64; not for $(TARGET) on $(HOST))
endif
ifeq ($(TARGET),aarch64)
BUILD_PACKAGES += lld-22
endif
ifneq ($(TARGET),$(HOST))
CROSS = $(BUILT)/aarch64
CROSS_TOOLS = $(CROSS)/installed
RELEASE = $(CROSS)/aarch64-unknown-linux-gnu/release
WITH = packaging/aarch64/with-tools "$(CROSS)"
EMULATOR = $(WITH) qemu-execve-aarch64
BUILD_PACKAGES += g++-aarch64-linux-gnu python3-venv
TESTS = --release -p cruller-utests -- --skip configurations
STRIP = aarch64-linux-gnu-strip
endif

.PHONY: all binaries notices run test lint bench install uninstall deb wheel check-prefix build-packages test-packages

all: binaries notices

binaries: build-packages $(CROSS_TOOLS)
	$(WITH) cargo build --release --locked -p cruller -p cruller-runtime

# The licences of what is linked in. They go wherever the library does.
notices: build-packages $(CROSS_TOOLS)
	rm -rf "$(RELEASE)/third-party"
	$(WITH) python3 -B packaging/notices.py "$(RELEASE)/third-party"

run: binaries
	$(EMULATOR) $(RELEASE)/cruller run examples/hello.cl --global 8 --local 4

# The dev profile checks Gen IR and masked code after every pass.
test: $(PYTHON)/installed $(CROSS_TOOLS)
	$(WITH) cargo test --locked $(TESTS)

lint: $(PYTHON)/installed
	cargo fmt --all --check
	cargo clippy --locked --workspace --all-targets -- -D warnings
	scripts/check-layers
	$(PYTHON)/bin/ruff format --check
	$(PYTHON)/bin/ruff check
	$(PYTHON)/bin/mypy
	$(PYTHON)/bin/python scripts/check_polynomials.py

SETS ?= regular hard irregular further further_hard jobs replay workers spirv line_profile checks growth
PEERS ?= intel pocl
LIBRARY ?= $(RELEASE)/libcruller.so
BENCH = $(PYTHON)/bin/python -B benchmarks

# The sets run one after another, even under -j, and a wrong result in one does not stop the rest.
bench: $(PYTHON)/installed $(if $(filter file,$(origin LIBRARY)),binaries)
	$(BENCH)/install_peers.py
	@status=0; for set in $(SETS); do \
	    echo; echo "$$set"; \
	    case $$set in \
	    jobs) $(BENCH)/jobs.py $(PEERS) "$(LIBRARY)" --only '$(ONLY)' $(OPTIONS);; \
	    growth) $(BENCH)/growth.py "$(LIBRARY)" --only '$(ONLY)';; \
	    replay|workers|line_profile|checks) $(BENCH)/$$set.py "$(LIBRARY)" --only '$(ONLY)' $(OPTIONS);; \
	    spirv) for kernels in regular hard; do $(BENCH)/yardstick.py "$(LIBRARY)" "$(LIBRARY)@O2" \
	        --workloads benchmarks/$$kernels.py --only '$(ONLY)' $(OPTIONS) || status=1; done;; \
	    *) $(BENCH)/yardstick.py $(PEERS) "$(LIBRARY)" --workloads benchmarks/$$set.py --only '$(ONLY)' $(OPTIONS);; \
	    esac || status=1; \
	done; exit $$status

build-packages:
	@scripts/install-packages $(BUILD_PACKAGES)

test-packages:
	@scripts/install-packages $(TEST_PACKAGES)

# From PyPI, because Debian's PyOpenCL installs another OpenCL driver.
$(PYTHON)/installed: scripts/requirements.txt | test-packages
	python3 -m venv $(PYTHON)
	$(PYTHON)/bin/pip install --quiet --requirement $<
	touch $@

$(BUILT)/aarch64/installed: packaging/aarch64/set-up | build-packages
	$< "$(@D)"
	touch $@

# The .icd file names the library by this path, and not every shell expands a ~ after =.
check-prefix:
	@$(if $(filter-out /%,$(firstword $(PREFIX))),$(error PREFIX must be an absolute path, not $(PREFIX)),:)

# Root seldom has the user's Rust, so `sudo make install` takes what `make` has built.
install: check-prefix $(if $(SUDO_USER),,all)
	@test -f "$(RELEASE)/cruller" -a -f "$(RELEASE)/third-party/INDEX" || { echo "Run make before sudo make install." >&2; exit 1; }
	install -D -s --strip-program=$(STRIP) "$(RELEASE)/cruller" "$(DESTDIR)$(PREFIX)/bin/cruller"
	install -D -s --strip-program=$(STRIP) -m 644 "$(RELEASE)/libcruller.so" "$(DESTDIR)$(PREFIX)/lib/libcruller.so"
	install -D -m 644 include/cruller.h "$(DESTDIR)$(PREFIX)/include/cruller.h"
	echo "$(PREFIX)/lib/libcruller.so" | install -D -m 644 /dev/stdin "$(DESTDIR)$(ICD_DIR)/cruller.icd"
	install -D -m 644 -t "$(DESTDIR)$(DOC_DIR)" LICENSE-APACHE LICENSE-MIT NOTICE.md
	rm -rf "$(DESTDIR)$(DOC_DIR)/third-party"
	umask 022 && cp -R --no-preserve=mode "$(RELEASE)/third-party" "$(DESTDIR)$(DOC_DIR)"

uninstall: check-prefix
	rm -f "$(DESTDIR)$(ICD_DIR)/cruller.icd" "$(DESTDIR)$(PREFIX)/bin/cruller" \
	    "$(DESTDIR)$(PREFIX)/lib/libcruller.so" "$(DESTDIR)$(PREFIX)/include/cruller.h"
	rm -rf "$(DESTDIR)$(DOC_DIR)"

STAGE = $(BUILT)/debian/stage

deb: all
	rm -rf "$(STAGE)"
	$(MAKE) install PREFIX=/usr DESTDIR="$(STAGE)"
	cp NOTICE.md "$(STAGE)/usr/share/doc/cruller/copyright"
	sed -e "s/@VERSION@/$(VERSION)/" -e "s/@SIZE@/$$(du -sk "$(STAGE)" | cut -f 1)/" \
	    -e "s/@CPU@/$(if $(filter aarch64,$(TARGET)),arm64,amd64)/" \
	    -e "s/@GLIBC@/$$(getconf GNU_LIBC_VERSION | cut -d ' ' -f 2)/" packaging/debian-control \
	    | install -D -m 644 /dev/stdin "$(STAGE)/DEBIAN/control"
	dpkg-deb --build --root-owner-group -Zxz -z2 "$(STAGE)" "$(BUILT)/debian"
	rm -rf "$(STAGE)"

WHEEL = target/wheel
WHEEL_DIR = target/dist

# auditwheel gives it the oldest manylinux tag that the library's symbols allow.
wheel: $(WHEEL)/python/installed
	rm -rf $(WHEEL)/untagged "$(WHEEL_DIR)"/cruller-*.whl
	$(WHEEL)/python/bin/pip wheel --verbose --no-deps --wheel-dir $(WHEEL)/untagged .
	PATH="$(CURDIR)/$(WHEEL)/python/bin:$$PATH" auditwheel repair --wheel-dir "$(WHEEL_DIR)" $(WHEEL)/untagged/*.whl

$(WHEEL)/python/installed: packaging/wheel/requirements.txt
	@scripts/install-packages python3-venv
	python3 -m venv $(WHEEL)/python
	$(WHEEL)/python/bin/pip install --quiet --requirement $<
	touch $@
