# What a wheel holds: all that Install.cmake installs, and the libraries that a system may lack.

if(NOT EXISTS ${PROJECT_SOURCE_DIR}/.venv/bin/pip)
  execute_process(COMMAND ${KGEN_OUTSIDE_PIP} ${KGEN_PYTHON} -m venv ${PROJECT_SOURCE_DIR}/.venv
                  COMMAND_ERROR_IS_FATAL ANY)
endif()
execute_process(COMMAND ${KGEN_OUTSIDE_PIP} ${PROJECT_SOURCE_DIR}/scripts/setup-warps ${PROJECT_SOURCE_DIR}/.venv
                COMMAND_ERROR_IS_FATAL ANY)

# GNU strip damages what BOLT writes.
install(CODE "execute_process(COMMAND \"${KGEN_LLVM_BINDIR}/llvm-strip\" \"\${CMAKE_INSTALL_PREFIX}/bin/kgen\"
                              COMMAND_ERROR_IS_FATAL ANY)")

if(KGEN_CONDA)
  # Conda's libstdc++ is newer than most systems', and its own libraries need little of it.
  target_link_options(kgen PRIVATE -static-libstdc++ -static-libgcc LINKER:--exclude-libs,libstdc++.a)
  set_target_properties(kgen PROPERTIES INSTALL_RPATH $ORIGIN/../lib INSTALL_RPATH_USE_LINK_PATH OFF)
  install(RUNTIME_DEPENDENCY_SET libraries DESTINATION lib DIRECTORIES ${KGEN_CONDA_PREFIX}/lib
          PRE_EXCLUDE_REGEXES "^(ld-linux|lib(c|m|dl|rt|pthread|gcc_s|stdc\\+\\+)\\.so)")
endif()
