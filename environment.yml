# What kgen needs to build and run on Linux systems other than Debian 12: see docs/install.md.
name: kgen
channels:
  - conda-forge
  - nodefaults
dependencies:
  - clangdev 22.*
  - clangxx 22.*
  - cli11
  - cmake >=3.25
  - fmt
  - libboost-devel
  - libseccomp
  - libutf8proc
  - llvmdev 22.*
  - ninja
  - nlohmann_json
  - openssl
  - pip
  - python 3.12.*
  - simdjson
  - tbb-devel
  - xxhash
  - zstd
  - pip:
      - -r requirements.txt
