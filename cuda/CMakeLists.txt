kgen_library(cuda kgen_run)
target_link_libraries(kgen_cuda PRIVATE kgen_compile kgen_clang ${CMAKE_DL_LIBS})
# As Clang's libraries were built.
target_compile_definitions(kgen_cuda PRIVATE NDEBUG)
set_source_files_properties(compile/headers.cpp PROPERTIES COMPILE_DEFINITIONS
  "KGEN_CLANG_HEADERS=\"${KGEN_LLVM_LIBDIR}/clang/${KGEN_LLVM_MAJOR}/include\";KGEN_CLANG=\"${KGEN_LLVM_BINDIR}/clang++\"")
set_source_files_properties(ptx/floats.cpp PROPERTIES COMPILE_OPTIONS -frounding-math)
kgen_embed(cuda compile/prelude.cuh compile/runtime_api.cuh)
