# What kgen needs to build and run on Linux systems other than Debian 12, or without root: see docs/install.md.
name: kgen
channels:
  - conda-forge
  - nodefaults
dependencies:
  - ccache
  - clangdev 22.*
  - clangxx 22.*
  - cli11
  - cmake >=3.25
  - compiler-rt 22.*
  - fmt
  - gmock
  - gtest
  - libboost-devel
  - libseccomp
  - libutf8proc
  - lld 22.*
  - llvmdev 22.*
  - mimalloc
  - ninja
  - nlohmann_json
  - openssl
  - patchelf
  - pip
  - python 3.12.*
  - simdjson
  - sysroot_linux-64 2.28.*  # So that a wheel runs on any glibc from this one.
  - tbb-devel 2021.5.*  # Later builds need a newer libstdc++ than such a system has.
  - xxhash
  - zlib
  - zstd
  - pip:
      - -r requirements.txt
