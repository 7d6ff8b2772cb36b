kgen_library(sources kgen_schemas)
target_link_libraries(kgen_sources PRIVATE kgen_batch kgen_project simdjson::simdjson)

# agent_files.inc lists the Python that `kgen capture` unpacks, as {path, text} pairs.
set(agent ${CMAKE_CURRENT_SOURCE_DIR}/capture/python)
file(GLOB_RECURSE agent_paths CONFIGURE_DEPENDS RELATIVE ${agent} ${agent}/*.py)
foreach(path ${agent_paths})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${agent}/${path})
  file(READ ${agent}/${path} text)
  string(APPEND agent_files "{\"${path}\", R\"embedded(${text})embedded\"},\n")
endforeach()
file(CONFIGURE OUTPUT agent_files.inc CONTENT "@agent_files@" @ONLY)
target_include_directories(kgen_sources PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
