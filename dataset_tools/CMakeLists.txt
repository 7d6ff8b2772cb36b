find_package(simdjson REQUIRED)
find_library(ZSTD_LIBRARY zstd REQUIRED)

kgen_library(dataset_tools kgen_schemas kgen_run)
target_link_libraries(kgen_dataset_tools PRIVATE kgen_batch kgen_pipeline kgen_project
                      kgen_emit kgen_compile kgen_llvm nlohmann_json::nlohmann_json
                      simdjson::simdjson ${ZSTD_LIBRARY})

# These files go into the binary: NAME.inc holds the text of NAME as a string literal.
foreach(file stats/page.html stats/page.css stats/page.js export/to_parquet.py eval/standard_library.txt
        count_tokens.py ../scripts/checks/real_kernels.json)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${file})
  file(READ ${file} text)
  cmake_path(GET file FILENAME name)
  file(CONFIGURE OUTPUT ${name}.inc CONTENT "R\"embedded(@text@)embedded\"\n" @ONLY)
endforeach()

# agent_files.inc lists the Python that `kgen capture` unpacks, as {path, text} pairs.
set(agent ${CMAKE_CURRENT_SOURCE_DIR}/capture/python)
file(GLOB_RECURSE agent_paths CONFIGURE_DEPENDS RELATIVE ${agent} ${agent}/*.py)
foreach(path ${agent_paths})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${agent}/${path})
  file(READ ${agent}/${path} text)
  string(APPEND agent_files "{\"${path}\", R\"embedded(${text})embedded\"},\n")
endforeach()
file(CONFIGURE OUTPUT agent_files.inc CONTENT "@agent_files@" @ONLY)
target_include_directories(kgen_dataset_tools PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
