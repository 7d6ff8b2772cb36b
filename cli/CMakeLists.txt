find_package(CLI11 REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(kgen ${sources})
# CLI11 is slow to compile, and nothing here is hot. In a unity build, file-local names must differ between files.
set_target_properties(kgen PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
target_compile_options(kgen PRIVATE -O0)
target_link_libraries(kgen PRIVATE CLI11::CLI11 kgen_batch kgen_dataset_tools kgen_pipeline)
