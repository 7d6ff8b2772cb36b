find_package(GTest REQUIRED)

# tests/NAME/*.cpp is one test program for the target kgen_NAME.
file(GLOB folders RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} CONFIGURE_DEPENDS *)
foreach(name ${folders})
  if(TARGET kgen_${name})
    file(GLOB sources CONFIGURE_DEPENDS ${name}/*.cpp)
    if(name MATCHES "^(mlir|run|pipeline)$")
      list(APPEND sources worker_main.cpp)
    endif()
    add_executable(${name}_tests ${sources})
    target_compile_options(${name}_tests PRIVATE -O0)
    target_link_libraries(${name}_tests PRIVATE kgen_${name} GTest::gmock GTest::gtest_main)
    add_test(NAME ${name} COMMAND ${name}_tests WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  endif()
endforeach()

target_link_libraries(run_tests PRIVATE kgen_compile kgen_emit)
target_link_libraries(schemas_tests PRIVATE nlohmann_json::nlohmann_json)

# Stands in for NVIDIA's driver in run_tests.
add_library(mock_cuda SHARED run/mock_cuda/driver.cpp)
set_target_properties(mock_cuda PROPERTIES OUTPUT_NAME cuda SOVERSION 1 LIBRARY_OUTPUT_DIRECTORY mock_cuda)
add_dependencies(run_tests mock_cuda)
target_compile_definitions(run_tests PRIVATE MOCK_CUDA_FOLDER="$<TARGET_FILE_DIR:mock_cuda>")

# Always compiled, so that it cannot rot. scripts/fuzz links it with libFuzzer.
add_library(fuzz_entry OBJECT fuzz/front_end_fuzzer.cpp)
target_link_libraries(fuzz_entry PUBLIC kgen_emit kgen_project)
if(KGEN_SANITIZE MATCHES fuzzer)
  add_executable(front_end_fuzzer)
  target_link_libraries(front_end_fuzzer PRIVATE fuzz_entry -fsanitize=fuzzer)
endif()

if(NOT TARGET kgen_mlir_plugin)
  set_tests_properties(mlir PROPERTIES DISABLED ON)
endif()
