kgen_library(compile kgen_emit)
target_link_libraries(kgen_compile PRIVATE kgen_clang ${CMAKE_DL_LIBS})
# As the libraries were built: some of Clang's classes have more members without it.
target_compile_definitions(kgen_compile PRIVATE NDEBUG)

# See skip_warnings.cpp.
set(overflow_check _ZNK5clang4Expr19EvaluateForOverflowERKNS_10ASTContextE)
target_compile_definitions(kgen_compile PRIVATE KGEN_OVERFLOW_CHECK="${overflow_check}")
target_link_options(kgen_compile INTERFACE LINKER:--wrap=${overflow_check})
