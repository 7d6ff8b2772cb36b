option(KGEN_MLIR "Build --emit mlir and --emit amdgcn, if MLIR is installed" ON)

file(GLOB sources CONFIGURE_DEPENDS *.cpp builtins/*.cpp convert/*.cpp ssa/*.cpp)
add_library(kgen_mlir STATIC ${sources})
kgen_compile_in_units(kgen_mlir)
target_link_libraries(kgen_mlir PUBLIC kgen_emit kgen_compile kgen_run PRIVATE kgen_llvm ${CMAKE_DL_LIBS})

# MLIR is slow to load, so it sits behind a plug-in that kgen opens only when a run needs it.
find_library(KGEN_MLIR_LIBRARY MLIR PATHS ${KGEN_LLVM_LIBDIR} NO_DEFAULT_PATH)
if(KGEN_MLIR AND KGEN_MLIR_LIBRARY AND EXISTS ${KGEN_LLVM_INCLUDEDIR}/mlir-c/IR.h)
  add_library(kgen_mlir_plugin MODULE plugin/plugin.cpp)
  set_target_properties(kgen_mlir_plugin PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}
                                                    INSTALL_RPATH_USE_LINK_PATH ON)
  install(TARGETS kgen_mlir_plugin LIBRARY DESTINATION lib/kgen)
  target_include_directories(kgen_mlir_plugin PRIVATE ${PROJECT_SOURCE_DIR})
  foreach(part RegisterEverything Target IR)
    target_link_libraries(kgen_mlir_plugin PRIVATE ${KGEN_LLVM_LIBDIR}/libMLIRCAPI${part}.a)
  endforeach()
  target_link_libraries(kgen_mlir_plugin PRIVATE ${KGEN_MLIR_LIBRARY} kgen_llvm)
  add_dependencies(kgen_mlir kgen_mlir_plugin)
  set_source_files_properties(tools.cpp PROPERTIES COMPILE_DEFINITIONS KGEN_WITH_MLIR)
else()
  message(STATUS "Building without MLIR: --emit mlir and --emit amdgcn will be refused")
endif()
