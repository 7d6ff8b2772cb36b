kgen_library(language kgen_support)
