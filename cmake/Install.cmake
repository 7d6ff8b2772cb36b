# `cmake --install` and `cpack`: a kgen that needs neither this checkout nor Python.

install(TARGETS kgen RUNTIME_DEPENDENCY_SET libraries RUNTIME DESTINATION bin)
set_target_properties(kgen PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
install(PROGRAMS scripts/kgen-slurm DESTINATION bin)
install(FILES scripts/completion.bash DESTINATION share/bash-completion/completions RENAME kgen)
install(FILES README.md CHANGELOG.md CONTRIBUTING.md LICENSE DESTINATION share/doc/kgen OPTIONAL)
include(${CMAKE_CURRENT_LIST_DIR}/Licences.cmake)
install(DIRECTORY docs DESTINATION share/doc/kgen)
install(DIRECTORY schemas DESTINATION share/kgen FILES_MATCHING PATTERN *.schema.json)
# Clang's own headers, for CUDA programs. NVIDIA's may not be passed on.
install(DIRECTORY ${KGEN_LLVM_LIBDIR}/clang/${KGEN_LLVM_MAJOR}/include/ DESTINATION share/kgen/clang
        REGEX "/(arm_|riscv_|hexagon_|hvx_|opencl-c|altivec|vecintrin|ppc_wrappers|hlsl|sanitizer|velintrin)[^/]*$" EXCLUDE)

set(KGEN_WARP_DIR "" CACHE STRING "Installed warp packages, whose headers are installed with kgen")
install(CODE "set(source_dir \"${PROJECT_SOURCE_DIR}\")
              set(conda_prefix \"$ENV{CONDA_PREFIX}\")
              set(chosen_packages \"${KGEN_WARP_DIR};$ENV{KGEN_WARP_DIR}\")")
install(SCRIPT ${PROJECT_SOURCE_DIR}/cmake/InstallWarpHeaders.cmake)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "kgen")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Training data for models that learn to compile GPU kernels")
set(CPACK_PACKAGE_DESCRIPTION "kgen pairs NVIDIA Warp kernels with their C++, LLVM IR, GPU code and examples.")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
include(CPack)
