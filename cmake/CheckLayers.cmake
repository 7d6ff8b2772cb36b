# Run by the build: fails if a file includes a header of a target that its own target does not link.
# LAYERS is a file that sets `folders`, and `visible_FOLDER` for each: see kgen_check_layers().

cmake_minimum_required(VERSION 3.25)
include(${LAYERS})

function(folder_of path result)
  set(owner "")
  foreach(folder ${folders})
    if(path MATCHES "^${folder}/")
      set(owner ${folder})
    endif()
  endforeach()
  if(path MATCHES "^extractor/[^/]*$") # Built with the printers.
    set(owner extractor/emit)
  endif()
  set(${result} "${owner}" PARENT_SCOPE)
endfunction()

foreach(path ${files})
  folder_of(${path} owner)
  file(STRINGS ${ROOT}/${path} includes REGEX "^#include \".*/")
  foreach(line ${includes})
    string(REGEX REPLACE ".*\"(.*)\".*" "\\1" header "${line}")
    folder_of(${header} wanted)
    if(NOT wanted IN_LIST visible_${owner})
      message(SEND_ERROR "${path} includes ${header}, but ${owner}/ does not link ${wanted}/")
    endif()
  endforeach()
endforeach()
