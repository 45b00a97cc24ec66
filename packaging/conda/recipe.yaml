# rattler-build build --recipe packaging/conda --channel conda-forge --output-dir target/conda

context:
  version: 0.1.0

package:
  name: cruller
  version: ${{ version }}

source:
  path: ../..

build:
  number: 0
  skip: not (linux and x86_64)
  # The .icd file goes to $PREFIX/etc/OpenCL/vendors, where conda-forge's loader looks.
  script: packaging/with-tools "$BUILD_PREFIX" make install PREFIX="$PREFIX" --old-file=build-packages
  # The binaries use nothing of the prefix.
  dynamic_linking:
    binary_relocation: false
  prefix_detection:
    ignore_binary_files: true

requirements:
  # These are linked statically, or not at all.
  build:
    - clangdev 22.1.*
    - libffi
    - llvmdev 22.1.*
    - rust 1.96.*
    - sysroot_linux-64 2.17.*
    - zlib
    - zstd-static
    - make
    - python >=3.10
  run:
    - __glibc >=2.17
    - libgcc
    - ocl-icd

tests:
  - script:
      - cruller --version | grep -F ${{ version }}
      - cruller run examples/hello.cl --global 8 | grep "Hello from work-item 7"
      - clinfo --list | grep Cruller
    requirements:
      run:
        - clinfo
    files:
      source:
        - examples/hello.cl

about:
  summary: An OpenCL runtime that runs work-items as SIMD lanes, on CPUs and NVIDIA GPUs
  license: MIT OR Apache-2.0
  license_file:
    - LICENSE-APACHE
    - LICENSE-MIT
    - NOTICE.md
    - target/release/third-party/
