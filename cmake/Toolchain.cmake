# Compiler settings shared by every folder, and kgen_library(), which makes a folder a target.

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()
set(CMAKE_CXX_FLAGS_RELEASE "-O2")

# Records must not depend on whether the build machine fuses multiply and add.
add_compile_options(-Wall -Wextra -Wno-missing-field-initializers -ffp-contract=off)
if(KGEN_WERROR)
  add_compile_options(-Werror)
endif()
if(KGEN_SANITIZE)
  add_compile_options(-fsanitize=${KGEN_SANITIZE} -fno-sanitize-recover=all -g1)
  add_link_options(-fsanitize=${KGEN_SANITIZE})
endif()

find_program(KGEN_CCACHE ccache)
if(KGEN_CCACHE)
  set(CMAKE_CXX_COMPILER_LAUNCHER ${KGEN_CCACHE})
endif()
find_program(KGEN_LLD ld.lld-22)
if(KGEN_LLD AND CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
  add_link_options(--ld-path=${KGEN_LLD})
endif()

# kgen_library(NAME [LIBRARY...]): the target kgen_NAME, from every .cpp file below the current folder.
function(kgen_library name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
  add_library(kgen_${name} STATIC ${sources})
  target_include_directories(kgen_${name} PUBLIC ${PROJECT_SOURCE_DIR})
  target_link_libraries(kgen_${name} PUBLIC ${ARGN})
endfunction()
