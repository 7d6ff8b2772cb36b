kgen_library(judge kgen_stages kgen_run kgen_tensor)
target_link_libraries(kgen_judge PRIVATE kgen_pipeline kgen_project kgen_llvm)
kgen_embed(judge answer/standard_library.txt)
