# Installs the licence of each library that the program holds code of, or that a wheel carries, as
# share/doc/kgen/licenses/LIBRARY/. Those of Boost and of GCC's runtime ask nothing of a program compiled with them.

# kgen_install_licence(LIBRARY PLACE...): from the first place that exists, a file or a folder.
function(kgen_install_licence library)
  foreach(place ${ARGN})
    if(EXISTS ${place})
      file(REAL_PATH ${place} place)
      if(IS_DIRECTORY ${place})
        install(DIRECTORY ${place}/ DESTINATION share/doc/kgen/licenses/${library})
      else()
        install(FILES ${place} DESTINATION share/doc/kgen/licenses/${library})
      endif()
      return()
    endif()
  endforeach()
  list(JOIN ARGN " or " places)
  set(problem "The licence of ${library} is not at ${places}")
  if(SKBUILD)
    message(FATAL_ERROR "${problem}, and a wheel must hold it.")
  endif()
  install(CODE "message(WARNING [[${problem}. Add it before you pass this kgen on.]])")
endfunction()

if(KGEN_CONDA)
  foreach(package clangdev cli11 fmt libboost libiconv libseccomp libutf8proc libzlib llvmdev mimalloc nlohmann_json
                  openssl simdjson tbb xxhash zstd)
    kgen_install_licence(${package} ${KGEN_CONDA_PREFIX}/share/licenses/${package})
  endforeach()
else()
  # Those with code in their headers or archives. The others stay shared libraries of the system.
  set(libraries cli11 fmt llvm nlohmann_json simdjson tbb)
  set(packages libcli11-dev libfmt-dev llvm-${KGEN_LLVM_MAJOR}-dev nlohmann-json3-dev libsimdjson-dev libtbb-dev)
  foreach(library package IN ZIP_LISTS libraries packages)
    kgen_install_licence(${library} /usr/share/doc/${package}/copyright)
  endforeach()
endif()
