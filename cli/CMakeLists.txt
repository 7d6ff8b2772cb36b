find_package(CLI11 REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(kgen ${sources})
# CLI11 is slow to compile. In a unity build, file-local names must differ between files.
set_target_properties(kgen PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
# Never build these files without optimisation: their copies of std::string's inline functions come first in the link,
# so every library, Clang included, would call those.
target_link_libraries(kgen PRIVATE CLI11::CLI11 kgen_batch kgen_sources kgen_tools kgen_pipeline)
kgen_tune(kgen)
