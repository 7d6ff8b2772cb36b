# Chooses the compiler, before project(): that of conda-forge in .conda/, or else the system's Clang 22 if there is one.
# Clang is a dependency anyway, and builds kgen faster than g++ 12.

find_program(KGEN_CLANG clang++-22)
find_path(KGEN_SYSTEM_CLI11 CLI/CLI.hpp PATHS /usr/include) # A sign that scripts/setup has installed Debian's packages.
# `pip install` has had no set-up before it.
if(SKBUILD AND NOT (KGEN_CLANG AND KGEN_SYSTEM_CLI11))
  set(needs_conda ON)
endif()
option(KGEN_CONDA "Install the toolchain from conda-forge into .conda/, and build with it" ${needs_conda})

# For the scripts, which would otherwise see only the packages that pip has put together for this build.
set(KGEN_OUTSIDE_PIP ${CMAKE_COMMAND} -E env --unset=PYTHONPATH --unset=PYTHONNOUSERSITE --unset=PIP_BUILD_TRACKER)
set(KGEN_PYTHON ${Python_EXECUTABLE})

if(KGEN_CONDA)
  set(KGEN_CONDA_PREFIX ${CMAKE_CURRENT_SOURCE_DIR}/.conda)
  execute_process(COMMAND ${KGEN_OUTSIDE_PIP} PYTHON=${KGEN_PYTHON} ${CMAKE_CURRENT_SOURCE_DIR}/scripts/setup-conda
                  COMMAND_ERROR_IS_FATAL ANY)
  set(KGEN_PYTHON ${KGEN_CONDA_PREFIX}/bin/python)
  set(CMAKE_CXX_COMPILER ${KGEN_CONDA_PREFIX}/bin/clang++)
  list(PREPEND CMAKE_PREFIX_PATH ${KGEN_CONDA_PREFIX})
  # The system's libraries may need a newer glibc.
  set(CMAKE_FIND_USE_CMAKE_SYSTEM_PATH OFF)
  set(CMAKE_FIND_USE_SYSTEM_ENVIRONMENT_PATH OFF)
elseif(KGEN_CLANG AND NOT CMAKE_CXX_COMPILER AND (SKBUILD OR NOT DEFINED ENV{CXX}))  # pip always sets CXX.
  set(CMAKE_CXX_COMPILER ${KGEN_CLANG})
endif()
