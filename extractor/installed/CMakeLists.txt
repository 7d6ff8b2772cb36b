kgen_library(installed kgen_language)
