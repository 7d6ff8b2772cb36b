# kgen_llvm and kgen_clang: LLVM and Clang 22 as shared libraries, with their headers as system headers.
# llvm-config finds them: LLVM's own CMake package insists on every optional library that LLVM was built with.

set(KGEN_LLVM_MAJOR 22)
find_program(KGEN_LLVM_CONFIG NAMES llvm-config-${KGEN_LLVM_MAJOR} llvm-config NAMES_PER_DIR
             HINTS /usr/lib/llvm-${KGEN_LLVM_MAJOR}/bin DOC "llvm-config of LLVM ${KGEN_LLVM_MAJOR}")
if(NOT KGEN_LLVM_CONFIG)
  message(FATAL_ERROR "LLVM ${KGEN_LLVM_MAJOR} was not found. Run scripts/setup, or set KGEN_LLVM_CONFIG.")
endif()
foreach(item version includedir libdir bindir)
  string(TOUPPER ${item} name)
  execute_process(COMMAND ${KGEN_LLVM_CONFIG} --${item} OUTPUT_VARIABLE KGEN_LLVM_${name}
                  OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
endforeach()
if(NOT KGEN_LLVM_VERSION MATCHES "^${KGEN_LLVM_MAJOR}\\.")
  message(FATAL_ERROR "kgen needs LLVM ${KGEN_LLVM_MAJOR}, but ${KGEN_LLVM_CONFIG} is ${KGEN_LLVM_VERSION}.")
endif()

find_library(KGEN_LLVM_LIBRARY NAMES LLVM-${KGEN_LLVM_MAJOR} LLVM PATHS ${KGEN_LLVM_LIBDIR} NO_DEFAULT_PATH REQUIRED)
find_library(KGEN_CLANG_LIBRARY clang-cpp PATHS ${KGEN_LLVM_LIBDIR} NO_DEFAULT_PATH REQUIRED)

add_library(kgen_llvm INTERFACE)
target_include_directories(kgen_llvm SYSTEM INTERFACE ${KGEN_LLVM_INCLUDEDIR})
target_link_libraries(kgen_llvm INTERFACE ${KGEN_LLVM_LIBRARY})

add_library(kgen_clang INTERFACE)
target_link_libraries(kgen_clang INTERFACE ${KGEN_CLANG_LIBRARY} kgen_llvm)
