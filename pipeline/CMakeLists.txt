kgen_library(pipeline kgen_schemas kgen_generators kgen_emit kgen_compile kgen_mlir kgen_run kgen_tensor)
target_link_libraries(kgen_pipeline PRIVATE OpenSSL::Crypto)
