# kgen_compile_in_units(TARGET): compiles the files of each folder several at a time, as a unity build.
# A file alone spends most of its time on headers, and on templates that its neighbours instantiate too.
# The price is that file-local names must differ within a folder.

set(KGEN_FILES_PER_UNIT 16)
set(KGEN_COMPILE_ALONE "^$" CACHE STRING "A regular expression for the source files that join no unit")

function(kgen_compile_in_units target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
  get_target_property(sources ${target} SOURCES)
  foreach(source ${sources})
    cmake_path(ABSOLUTE_PATH source NORMALIZE)
    file(RELATIVE_PATH path ${PROJECT_SOURCE_DIR} ${source})
    cmake_path(GET path PARENT_PATH folder)
    string(MAKE_C_IDENTIFIER ${folder} folder)
    list(APPEND folders ${folder})
    list(APPEND paths_in_${folder} ${path})
  endforeach()
  list(REMOVE_DUPLICATES folders)
  foreach(folder ${folders})
    list(LENGTH paths_in_${folder} files)
    math(EXPR units "(${files} + ${KGEN_FILES_PER_UNIT} - 1) / ${KGEN_FILES_PER_UNIT}")
    set(index 0)
    foreach(path ${paths_in_${folder}})
      math(EXPR unit "${index} * ${units} / ${files}")
      # Tasks all give their functions the same names.
      if(NOT path MATCHES "${KGEN_COMPILE_ALONE}" AND NOT path MATCHES "_task\\.cpp$")
        set_source_files_properties(${PROJECT_SOURCE_DIR}/${path} PROPERTIES UNITY_GROUP ${folder}_${unit})
      endif()
      math(EXPR index "${index} + 1")
    endforeach()
  endforeach()
endfunction()
