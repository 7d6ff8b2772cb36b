kgen_library(batch kgen_pipeline)
