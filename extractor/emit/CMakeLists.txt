kgen_library(emit kgen_lower)
target_sources(kgen_emit PRIVATE ../adjoint_kernel.cpp ../translate.cpp)
