kgen_library(support fmt::fmt TBB::tbb)
target_link_libraries(kgen_support PRIVATE ${XXHASH_LIBRARY} ${UTF8PROC_LIBRARY} OpenSSL::Crypto)
set_source_files_properties(version.cpp PROPERTIES COMPILE_DEFINITIONS KGEN_VERSION="${PROJECT_VERSION}")
