kgen_library(compile kgen_emit)
target_link_libraries(kgen_compile PRIVATE kgen_clang ${CMAKE_DL_LIBS})
# As the libraries were built: some of Clang's classes have more members without it.
target_compile_definitions(kgen_compile PRIVATE NDEBUG)
