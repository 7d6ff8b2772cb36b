# `cmake --install` and `cpack`: a kgen that needs neither this checkout nor Python.

install(TARGETS kgen RUNTIME DESTINATION bin)
set_target_properties(kgen PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
install(PROGRAMS scripts/kgen-slurm DESTINATION bin)
install(FILES scripts/completion.bash DESTINATION share/bash-completion/completions RENAME kgen)
install(FILES README.md LICENSE DESTINATION share/doc/kgen OPTIONAL)
install(DIRECTORY docs DESTINATION share/doc/kgen)
install(DIRECTORY schemas DESTINATION share/kgen FILES_MATCHING PATTERN *.schema.json)

# Warp's headers go where kgen looks first, with their licences. Its libdevice is NVIDIA's and may not be passed on.
file(GLOB warp_packages ${PROJECT_SOURCE_DIR}/.venv/lib/python*/site-packages/warp
     $ENV{CONDA_PREFIX}/lib/python*/site-packages/warp)
find_path(KGEN_WARP_DIR native/builtin.h PATHS ENV KGEN_WARP_DIR ${warp_packages} NO_DEFAULT_PATH
          DOC "The installed warp package, whose headers are installed with kgen")
file(GLOB warp_licences ${KGEN_WARP_DIR}/../warp_lang-*.dist-info/licenses)
if(KGEN_WARP_DIR AND warp_licences)
  install(DIRECTORY ${KGEN_WARP_DIR}/native DESTINATION share/kgen/warp
          FILES_MATCHING PATTERN *.h PATTERN libdevice EXCLUDE PATTERN clang EXCLUDE)
  install(DIRECTORY ${warp_licences}/ DESTINATION share/kgen/warp)
else()
  install(CODE [[message(FATAL_ERROR "Warp's headers and licence were not found. Run scripts/setup, "
                                     "or set KGEN_WARP_DIR to an installed warp package, and configure again.")]])
endif()

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "kgen")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Training data for models that learn to compile GPU kernels")
set(CPACK_PACKAGE_DESCRIPTION "kgen pairs NVIDIA Warp kernels with their C++, LLVM IR, GPU code and examples.")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
include(CPack)
