# kgen_check_layers(TARGET...): makes the first target's build check the includes of them all.
# Headers are named from the root, so the compiler would find any of them from anywhere.

# The folders of the target, of what it links, and of what those pass on.
function(kgen_visible_folders target property result)
  get_target_property(folder ${target} SOURCE_DIR)
  file(RELATIVE_PATH visible ${PROJECT_SOURCE_DIR} ${folder})
  get_target_property(libraries ${target} ${property})
  foreach(library ${libraries})
    if(library MATCHES "^kgen_" AND NOT library MATCHES "^kgen_(llvm|clang)$")
      kgen_visible_folders(${library} INTERFACE_LINK_LIBRARIES passed_on)
      list(APPEND visible ${passed_on})
    endif()
  endforeach()
  list(REMOVE_DUPLICATES visible)
  set(${result} ${visible} PARENT_SCOPE)
endfunction()

function(kgen_check_layers first)
  foreach(target ${ARGV})
    kgen_visible_folders(${target} LINK_LIBRARIES visible)
    list(GET visible 0 folder)
    string(REGEX REPLACE "/.*" "" top ${folder})
    file(GLOB_RECURSE found RELATIVE ${PROJECT_SOURCE_DIR} CONFIGURE_DEPENDS ${top}/*.cpp ${top}/*.h)
    list(APPEND files ${found})
    string(APPEND layers "list(APPEND folders ${folder})\nset(visible_${folder} ${visible})\n")
  endforeach()
  list(REMOVE_DUPLICATES files)
  set(list ${PROJECT_BINARY_DIR}/layers.cmake)
  file(CONFIGURE OUTPUT ${list} CONTENT "${layers}set(files ${files})\n")
  add_custom_command(OUTPUT layers.checked DEPENDS ${files} ${list} COMMENT "Checking the layers" VERBATIM
                     COMMAND ${CMAKE_COMMAND} -DROOT=${PROJECT_SOURCE_DIR} -DLAYERS=${list}
                             -P ${PROJECT_SOURCE_DIR}/cmake/CheckLayers.cmake
                     COMMAND ${CMAKE_COMMAND} -E touch layers.checked)
  add_custom_target(layers DEPENDS layers.checked)
  add_dependencies(${first} layers)
endfunction()
