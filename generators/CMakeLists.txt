kgen_library(generators kgen_language fmt::fmt)
