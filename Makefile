# make            the library and the command, in target/release
# make run        a sample kernel that prints
# make test       all tests
# make lint       formatting, clippy, ruff, mypy, the layers and the math functions' coefficients
# make bench      speed beside other runtimes; see docs/performance.md
# make install    with PREFIX, DESTDIR and ICD_DIR; also uninstall
# make deb        a Debian package, in target/debian
#
# Each first installs the Debian packages that it needs and that are missing.

PREFIX ?= /usr/local
# Loaders look in /etc. For any other prefix, point OCL_ICD_VENDORS at this folder.
ICD_DIR ?= $(if $(filter /usr /usr/local,$(PREFIX:/=)),,$(PREFIX))/etc/OpenCL/vendors
DOC_DIR = $(PREFIX)/share/doc/cruller

TARGET = $(or $(CARGO_TARGET_DIR),target)
RELEASE = $(TARGET)/release
PYTHON = target/python
VERSION = $(shell sed -n 's/^version = "\(.*\)"/\1/p' Cargo.toml)

BUILD_PACKAGES = g++ llvm-22-dev clang-22 libclang-22-dev libzstd-dev zlib1g-dev ocl-icd-libopencl1
TEST_PACKAGES = $(BUILD_PACKAGES) ocl-icd-opencl-dev python3-venv gdb spirv-tools
# These are linked in, so their notices go wherever the library does.
LINKED_PACKAGES = llvm-22-dev libzstd-dev zlib1g-dev libstdc++6

.PHONY: all run test lint bench install uninstall deb check-prefix build-packages test-packages

all: build-packages
	cargo build --release --locked -p cruller -p cruller-runtime

run: all
	$(RELEASE)/cruller run examples/hello.cl --global 8 --local 4

# The dev profile checks Gen IR and masked code after every pass.
test: $(PYTHON)/installed
	cargo test --locked --workspace

lint: $(PYTHON)/installed
	cargo fmt --all --check
	cargo clippy --locked --workspace --all-targets -- -D warnings
	scripts/check-layers
	$(PYTHON)/bin/ruff format --check
	$(PYTHON)/bin/ruff check
	$(PYTHON)/bin/mypy
	$(PYTHON)/bin/python scripts/check_polynomials.py

SETS ?= regular hard irregular further further_hard jobs replay spirv line_profile growth
PEERS ?= intel pocl
LIBRARY ?= $(RELEASE)/libcruller.so
BENCH = $(PYTHON)/bin/python -B benchmarks

# The sets run one after another, even under -j, and a wrong result in one does not stop the rest.
bench: $(PYTHON)/installed $(if $(filter file,$(origin LIBRARY)),all)
	$(BENCH)/install_peers.py
	@status=0; for set in $(SETS); do \
	    echo; echo "$$set"; \
	    case $$set in \
	    jobs) $(BENCH)/jobs.py $(PEERS) "$(LIBRARY)" --only '$(ONLY)' $(OPTIONS);; \
	    growth) $(BENCH)/growth.py "$(LIBRARY)" --only '$(ONLY)';; \
	    replay) $(BENCH)/replay.py "$(LIBRARY)" --only '$(ONLY)' $(OPTIONS);; \
	    line_profile) $(BENCH)/line_profile.py "$(LIBRARY)" --only '$(ONLY)' $(OPTIONS);; \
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

# The .icd file names the library by this path, and not every shell expands a ~ after =.
check-prefix:
	@$(if $(filter-out /%,$(firstword $(PREFIX))),$(error PREFIX must be an absolute path, not $(PREFIX)),:)

# Root seldom has the user's Rust, so `sudo make install` takes what `make` has built.
install: check-prefix $(if $(SUDO_USER),,all)
	@test -f "$(RELEASE)/cruller" || { echo "Run make before sudo make install." >&2; exit 1; }
	install -D -s "$(RELEASE)/cruller" "$(DESTDIR)$(PREFIX)/bin/cruller"
	install -D -s -m 644 "$(RELEASE)/libcruller.so" "$(DESTDIR)$(PREFIX)/lib/libcruller.so"
	install -D -m 644 include/cruller.h "$(DESTDIR)$(PREFIX)/include/cruller.h"
	echo "$(PREFIX)/lib/libcruller.so" | install -D -m 644 /dev/stdin "$(DESTDIR)$(ICD_DIR)/cruller.icd"
	install -D -m 644 -t "$(DESTDIR)$(DOC_DIR)" LICENSE-APACHE LICENSE-MIT NOTICE.md
	for package in $(LINKED_PACKAGES); do \
	    install -D -m 644 /usr/share/doc/$$package/copyright "$(DESTDIR)$(DOC_DIR)/third-party/$$package" || exit; \
	done

uninstall: check-prefix
	rm -f "$(DESTDIR)$(ICD_DIR)/cruller.icd" "$(DESTDIR)$(PREFIX)/bin/cruller" \
	    "$(DESTDIR)$(PREFIX)/lib/libcruller.so" "$(DESTDIR)$(PREFIX)/include/cruller.h"
	rm -rf "$(DESTDIR)$(DOC_DIR)"

STAGE = $(TARGET)/debian/stage

deb: all
	rm -rf "$(STAGE)"
	$(MAKE) install PREFIX=/usr DESTDIR="$(STAGE)"
	cp NOTICE.md "$(STAGE)/usr/share/doc/cruller/copyright"
	sed -e "s/@VERSION@/$(VERSION)/" -e "s/@SIZE@/$$(du -sk "$(STAGE)" | cut -f 1)/" \
	    -e "s/@GLIBC@/$$(getconf GNU_LIBC_VERSION | cut -d ' ' -f 2)/" scripts/debian-control \
	    | install -D -m 644 /dev/stdin "$(STAGE)/DEBIAN/control"
	dpkg-deb --build --root-owner-group -Zxz -z2 "$(STAGE)" "$(TARGET)/debian"
	rm -rf "$(STAGE)"
