cmake_minimum_required(VERSION 3.25)

include(cmake/Compiler.cmake)
project(kgen VERSION 0.5.0 LANGUAGES CXX)

option(KGEN_TESTS "Build the unit tests" ON)
option(KGEN_WERROR "Treat compiler warnings as errors" OFF)
set(KGEN_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")

include(cmake/Toolchain.cmake)

find_package(fmt REQUIRED)
if(fmt_VERSION VERSION_GREATER_EQUAL 12)
  add_compile_definitions(FMT_DEPRECATED_HEAVY_CORE) # Keeps fmt::format in fmt/core.h.
endif()
find_package(nlohmann_json REQUIRED)
find_package(simdjson REQUIRED)
find_package(TBB REQUIRED)
find_library(XXHASH_LIBRARY xxhash REQUIRED)
find_library(UTF8PROC_LIBRARY utf8proc REQUIRED)
find_package(OpenSSL REQUIRED COMPONENTS Crypto)
include(cmake/Llvm.cmake)
include(cmake/Tuning.cmake)

# Each folder uses only those before it.
foreach(folder support language generators extractor cuda tensor schemas pipeline batch sources stages judge tasks tools cli)
  if(EXISTS ${PROJECT_SOURCE_DIR}/${folder}/CMakeLists.txt)
    add_subdirectory(${folder})
  endif()
endforeach()

include(cmake/Layers.cmake)
kgen_check_layers(kgen kgen_support kgen_language kgen_generators kgen_installed kgen_lower kgen_emit kgen_project
                  kgen_compile kgen_mlir kgen_run kgen_cuda kgen_tensor kgen_schemas kgen_pipeline kgen_batch kgen_sources kgen_stages
                  kgen_judge kgen_tasks kgen_tools)
include(cmake/Install.cmake)
if(SKBUILD)
  include(cmake/Wheel.cmake)
endif()

if(KGEN_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
