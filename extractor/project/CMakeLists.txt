kgen_library(project kgen_lower)
