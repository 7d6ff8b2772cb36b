kgen_library(lower kgen_language)
