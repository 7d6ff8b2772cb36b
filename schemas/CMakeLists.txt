find_package(ZLIB REQUIRED)
find_library(ZSTD_LIBRARY zstd REQUIRED)

kgen_library(schemas kgen_support kgen_language)
target_link_libraries(kgen_schemas PRIVATE nlohmann_json::nlohmann_json simdjson::simdjson ZLIB::ZLIB
                      ${ZSTD_LIBRARY})

# The JSON Schemas go into the binary, as rows of {file name, text}.
file(GLOB schema_files RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} CONFIGURE_DEPENDS *.schema.json)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${schema_files})
foreach(name ${schema_files})
  file(READ ${name} text)
  string(APPEND schema_rows "{\"${name}\", R\"schema(${text})schema\"},\n")
endforeach()
file(CONFIGURE OUTPUT embedded_schemas.inc CONTENT "@schema_rows@" @ONLY)
target_include_directories(kgen_schemas PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
