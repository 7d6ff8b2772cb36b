# kgen_llvm and kgen_clang: LLVM and Clang 22, with their headers as system headers. They are shared libraries, unless
# the program that links them has the property KGEN_STATIC_LLVM.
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

file(GLOB KGEN_LLVM_ARCHIVES ${KGEN_LLVM_LIBDIR}/libLLVM*.a)
file(GLOB KGEN_CLANG_ARCHIVES ${KGEN_LLVM_LIBDIR}/libclang[A-Z]*.a)
set(is_static $<BOOL:$<TARGET_PROPERTY:KGEN_STATIC_LLVM>>)

# kgen_link_either(TARGET SHARED_LIBRARY ARCHIVE...)
function(kgen_link_either target shared)
  target_link_libraries(${target} INTERFACE $<$<NOT:${is_static}>:${shared}>)
  foreach(archive ${ARGN})
    target_link_libraries(${target} INTERFACE $<${is_static}:${archive}>)
  endforeach()
endfunction()

add_library(kgen_llvm INTERFACE)
target_include_directories(kgen_llvm SYSTEM INTERFACE ${KGEN_LLVM_INCLUDEDIR})
kgen_link_either(kgen_llvm ${KGEN_LLVM_LIBRARY} ${KGEN_LLVM_ARCHIVES} z zstd)

add_library(kgen_clang INTERFACE)
kgen_link_either(kgen_clang ${KGEN_CLANG_LIBRARY} ${KGEN_CLANG_ARCHIVES})
target_link_libraries(kgen_clang INTERFACE kgen_llvm)
