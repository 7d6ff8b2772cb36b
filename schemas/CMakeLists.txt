find_package(simdjson REQUIRED)
find_path(VALIJSON_INCLUDE_DIR valijson/validator.hpp)
if(NOT VALIJSON_INCLUDE_DIR)
  message(FATAL_ERROR "Valijson was not found. Run scripts/setup, or set VALIJSON_INCLUDE_DIR to the include folder "
                      "of its source. It is headers only.")
endif()

kgen_library(schemas kgen_support)
target_link_libraries(kgen_schemas PRIVATE nlohmann_json::nlohmann_json simdjson::simdjson TBB::tbb)
target_include_directories(kgen_schemas SYSTEM PRIVATE ${VALIJSON_INCLUDE_DIR})
target_compile_definitions(kgen_schemas PRIVATE VALIJSON_USE_EXCEPTIONS=1)

# The JSON Schemas go into the binary, as rows of {file name, text}.
file(GLOB schema_files RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} CONFIGURE_DEPENDS *.schema.json)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${schema_files})
foreach(name ${schema_files})
  file(READ ${name} text)
  string(APPEND schema_rows "{\"${name}\", R\"schema(${text})schema\"},\n")
endforeach()
file(CONFIGURE OUTPUT embedded_schemas.inc CONTENT "@schema_rows@" @ONLY)
target_include_directories(kgen_schemas PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
