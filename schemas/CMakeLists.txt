find_package(simdjson REQUIRED)
find_path(VALIJSON_INCLUDE_DIR valijson/validator.hpp)
if(NOT VALIJSON_INCLUDE_DIR)
  message(STATUS "Valijson is not installed, so it is downloaded. Without a network, set VALIJSON_INCLUDE_DIR.")
  include(FetchContent)
  # SOURCE_SUBDIR names a folder without a CMakeLists.txt, since only the headers are needed.
  FetchContent_Declare(valijson URL https://github.com/tristanpenman/valijson/archive/refs/tags/v1.0.tar.gz
                       URL_HASH SHA256=6b9f0bc89880feb3fe09aa469cd81f6168897d2fbb4e715853da3b94afd3779a
                       SOURCE_SUBDIR include)
  FetchContent_MakeAvailable(valijson)
  set(VALIJSON_INCLUDE_DIR ${valijson_SOURCE_DIR}/include)
endif()

kgen_library(schemas kgen_support kgen_language)
target_link_libraries(kgen_schemas PRIVATE nlohmann_json::nlohmann_json simdjson::simdjson)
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
