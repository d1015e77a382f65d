# The whole toolchain. `make` creates it in .env with micromamba, mamba or conda.
channels:
  - conda-forge
  - nodefaults
dependencies:
  # Compilers and the compiler libraries
  - clangxx=21.1.8
  - clang-tools=21.1.8
  - compiler-rt=21.1.8
  - lld=21.1.8
  - llvmdev=21.1.8
  - mlir=21.1.8
  - gxx=14
  # Build, test and lint
  - cmake>=3.30
  - ninja
  - ccache
  - lit<23
  - catch2=3
  - python=3.12
  - ruff
  - mypy
  # Libraries
  - capnproto=1.5
  - zlib
  - zstd
  - zstd-static
  - lz4-c
  - lz4-c-static
  - cli11
  - tomlplusplus
  - nlohmann_json
  # CUDA: headers for the fronts, NVIDIA's assembler, and nvcc for examples and tests
  - cuda-version=13.0
  - cuda-nvcc
  - cuda-cudart-dev
  - cuda-driver-dev
  - cuda-nvrtc-dev
  - cuda-profiler-api
  - libnvptxcompiler-dev
  - cuda-cuobjdump
  - cuda-nvdisasm
