find_package(GTest REQUIRED)

# tests/NAME/*.cpp is one test program for the target kgen_NAME.
file(GLOB folders RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} CONFIGURE_DEPENDS *)
foreach(name ${folders})
  if(TARGET kgen_${name})
    file(GLOB sources CONFIGURE_DEPENDS ${name}/*.cpp)
    add_executable(${name}_tests ${sources})
    target_compile_options(${name}_tests PRIVATE -O0)
    target_link_libraries(${name}_tests PRIVATE kgen_${name} GTest::gmock GTest::gtest_main)
    add_test(NAME ${name} COMMAND ${name}_tests WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  endif()
endforeach()
