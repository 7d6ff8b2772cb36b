# kgen_tune(TARGET): makes the program quicker, without changing what it writes.
# BOLT is slow, so it runs only for the target `tuned`, which scripts/setup builds. It rewrites the program in place.
#
# Most of kgen's time goes to LLVM's code, which is far larger than a processor's caches. Linked statically, it can be
# rearranged by BOLT so that the paths that kgen takes lie together. The code that makes a record's text is kgen's own,
# and Clang compiles it by counts of its branches. scripts/record_profile.py records both profiles.

option(KGEN_TUNE "Compile by a profile, link mimalloc and a static LLVM, and lay the code out with BOLT" ON)
option(KGEN_COUNT_BRANCHES "Make the program that scripts/record_profile.py runs for Clang's profile" OFF)
mark_as_advanced(KGEN_COUNT_BRANCHES)

find_program(KGEN_BOLT llvm-bolt PATHS ${KGEN_LLVM_BINDIR} NO_DEFAULT_PATH)
find_library(KGEN_MIMALLOC_LIBRARY mimalloc)

function(kgen_compile_by_profile target)
  # A file-local function is then known by its file's name alone, which is the same in every build folder.
  set(flags "SHELL:-mllvm -static-func-full-module-prefix=false")
  if(KGEN_COUNT_BRANCHES)
    list(APPEND flags -fprofile-generate)
    target_link_options(${target} PRIVATE -fprofile-generate)
  else()
    set(profile ${PROJECT_SOURCE_DIR}/cmake/tuning/branches.profdata)
    # Clang does not list the profile among a unit's inputs, so a new one must change the command.
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${profile})
    file(MD5 ${profile} digest)
    # It warns of each function that has changed since, and compiles that one as if there were no profile.
    list(APPEND flags -fprofile-use=${profile} -DKGEN_PROFILE=${digest} -Wno-backend-plugin)
  endif()
  foreach(library support language generators lower emit schemas pipeline)
    target_compile_options(kgen_${library} PRIVATE ${flags})
  endforeach()
endfunction()

function(kgen_tune target)
  add_custom_target(tuned DEPENDS ${target})
  if(NOT KGEN_TUNE OR KGEN_SANITIZE)
    return()
  endif()
  # Another version might not read the profile.
  if(CMAKE_CXX_COMPILER_ID STREQUAL Clang AND CMAKE_CXX_COMPILER_VERSION MATCHES "^${KGEN_LLVM_MAJOR}\\.")
    kgen_compile_by_profile(${target})
  endif()
  # The archives refer to each other in circles, which only lld resolves unasked.
  if(NOT (KGEN_MIMALLOC_LIBRARY AND KGEN_LINKS_WITH_LLD AND KGEN_LLVM_ARCHIVES AND KGEN_CLANG_ARCHIVES
          AND CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64))
    message(STATUS "Building without tuning, which needs Clang, lld, mimalloc and LLVM's static libraries")
    return()
  endif()

  set_target_properties(${target} PROPERTIES KGEN_STATIC_LLVM ON)
  # libstdc++ comes first, since mimalloc's own operator new aborts when memory runs out, and never throws.
  target_link_libraries(${target} PRIVATE $<IF:$<AND:$<BOOL:${SKBUILD}>,$<BOOL:${KGEN_CONDA}>>,-l:libstdc++.a,stdc++>
                        ${KGEN_MIMALLOC_LIBRARY})
  target_link_options(${target} PRIVATE LINKER:--as-needed,--gc-sections,-z,now)
  # So that the judge can have the code mapped in huge pages.
  target_link_options(${target} PRIVATE LINKER:-z,max-page-size=0x200000)
  if(NOT KGEN_BOLT)
    return()
  endif()

  set(profile ${PROJECT_SOURCE_DIR}/cmake/tuning/profile.tar.xz)
  set(script ${PROJECT_SOURCE_DIR}/cmake/tuning/ApplyProfile.cmake)
  set_target_properties(${target} PROPERTIES LINK_DEPENDS "${profile};${script}")
  target_link_options(${target} PRIVATE LINKER:--emit-relocs)
  # Or it would pass for the original of a program that BOLT has not seen.
  add_custom_command(TARGET ${target} PRE_LINK
                     COMMAND ${CMAKE_COMMAND} -E rm -f $<TARGET_FILE_DIR:${target}>/tuning/linked)
  add_custom_command(OUTPUT tuned.stamp DEPENDS ${target} COMMENT "Laying ${target} out with BOLT" VERBATIM
                     COMMAND ${CMAKE_COMMAND} -DBOLT=${KGEN_BOLT} -DPROFILE=${profile}
                             -DPROGRAM=$<TARGET_FILE:${target}> -P ${script}
                     COMMAND ${CMAKE_COMMAND} -E touch tuned.stamp)
  target_sources(tuned PRIVATE tuned.stamp)
endfunction()
