# Run by `cmake --install`: each supported Warp's headers, and the functions that it writes in Python, go where kgen
# looks for them, with their licences.
# Its libdevice is NVIDIA's and may not be passed on.

set(packages ${chosen_packages})
foreach(root ${source_dir}/.venv ${conda_prefix})
  file(GLOB found ${root}/lib/python*/site-packages/warp ${root}/warps/*/lib/python*/site-packages/warp)
  list(APPEND packages ${found})
endforeach()

file(STRINGS ${source_dir}/language/warp_versions.txt versions)
set(missing ${versions})
foreach(version ${versions})
  set(destination ${CMAKE_INSTALL_PREFIX}/share/kgen/warp/${version})
  foreach(package ${packages})
    set(licences ${package}/../warp_lang-${version}.dist-info/licenses)
    if(EXISTS ${licences})
      file(INSTALL ${package}/native DESTINATION ${destination}
           FILES_MATCHING PATTERN *.h PATTERN libdevice EXCLUDE PATTERN clang EXCLUDE)
      file(INSTALL ${package}/_src/math.py ${package}/_src/utils.py DESTINATION ${destination}/_src)
      file(INSTALL ${licences}/ DESTINATION ${destination})
      list(REMOVE_ITEM missing ${version})
      break()
    endif()
  endforeach()
endforeach()

if(missing)
  if(missing STREQUAL versions)
    set(severity FATAL_ERROR)
  else()
    set(severity WARNING)
  endif()
  list(JOIN missing ", " missing)
  message(${severity} "The headers and licence of Warp ${missing} were not found. Run scripts/setup, or "
                      "scripts/setup-warps on your environment, and install again.")
endif()
