find_library(SECCOMP_LIBRARY seccomp REQUIRED)
find_package(Threads REQUIRED)

kgen_library(run kgen_language)
target_link_libraries(kgen_run PRIVATE kgen_llvm ${SECCOMP_LIBRARY} Threads::Threads ${CMAKE_DL_LIBS})
