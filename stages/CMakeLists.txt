kgen_library(stages kgen_schemas)
