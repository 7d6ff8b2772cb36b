kgen_library(lower kgen_installed)
