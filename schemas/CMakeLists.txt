find_package(ZLIB REQUIRED)
find_library(ZSTD_LIBRARY zstd REQUIRED)
include(${PROJECT_SOURCE_DIR}/cmake/Valijson.cmake)

kgen_library(schemas kgen_support kgen_language)
target_link_libraries(kgen_schemas PRIVATE nlohmann_json::nlohmann_json simdjson::simdjson ZLIB::ZLIB
                      ${ZSTD_LIBRARY})
# Through a link, since the system's other headers do not go with conda's compiler.
file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/include)
file(CREATE_LINK ${VALIJSON_INCLUDE_DIR}/valijson ${CMAKE_CURRENT_BINARY_DIR}/include/valijson SYMBOLIC)
target_include_directories(kgen_schemas SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/include)
target_compile_definitions(kgen_schemas PRIVATE VALIJSON_USE_EXCEPTIONS=1)
# Valijson's headers state no version. Later ones make this class a template.
file(STRINGS ${VALIJSON_INCLUDE_DIR}/valijson/adapters/nlohmann_json_adapter.hpp templates REGEX "NlohmannJsonArray<")
if(NOT templates)
  set_source_files_properties(json_schema.cpp PROPERTIES COMPILE_DEFINITIONS KGEN_VALIJSON_1_0)
endif()

# The JSON Schemas go into the binary, as rows of {file name, text}.
file(GLOB schema_files RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} CONFIGURE_DEPENDS *.schema.json)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${schema_files})
foreach(name ${schema_files})
  file(READ ${name} text)
  string(APPEND schema_rows "{\"${name}\", R\"schema(${text})schema\"},\n")
endforeach()
file(CONFIGURE OUTPUT embedded_schemas.inc CONTENT "@schema_rows@" @ONLY)
target_include_directories(kgen_schemas PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
