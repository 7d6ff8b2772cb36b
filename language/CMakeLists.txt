kgen_library(language kgen_support)

# Set-up, installs and the tests read the same list.
file(STRINGS warp_versions.txt versions)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS warp_versions.txt)
list(JOIN versions "\",\"" versions)
set_source_files_properties(dialect.cpp PROPERTIES COMPILE_DEFINITIONS "KGEN_WARP_VERSIONS=\"${versions}\"")
