# The front end (lower/, emit/, project/) links no LLVM, so it builds and fuzzes quickly on its own.
foreach(part installed lower emit project compile mlir run)
  if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/${part}/CMakeLists.txt)
    add_subdirectory(${part})
  endif()
endforeach()
