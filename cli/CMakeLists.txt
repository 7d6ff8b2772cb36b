find_package(CLI11 REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(kgen ${sources})
kgen_compile_in_units(kgen)
# Never build these files without optimisation: their copies of std::string's inline functions come first in the link,
# so every library, Clang included, would call those.
target_link_libraries(kgen PRIVATE CLI11::CLI11 kgen_batch kgen_cuda kgen_sources kgen_tools kgen_pipeline)
kgen_tune(kgen)
