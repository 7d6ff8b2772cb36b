kgen_library(project kgen_emit)
find_package(Iconv REQUIRED)
target_link_libraries(kgen_project PRIVATE Iconv::Iconv)
