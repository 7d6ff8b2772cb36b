find_library(SECCOMP_LIBRARY seccomp REQUIRED)
find_package(Threads REQUIRED)
find_package(Boost REQUIRED CONFIG COMPONENTS context)

kgen_library(run kgen_emit)
target_link_libraries(kgen_run PRIVATE kgen_llvm Boost::context ${SECCOMP_LIBRARY} Threads::Threads ${CMAKE_DL_LIBS})
