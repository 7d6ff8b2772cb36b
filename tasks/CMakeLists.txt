kgen_library(tasks kgen_judge)
target_link_libraries(kgen_tasks PRIVATE kgen_pipeline kgen_project nlohmann_json::nlohmann_json simdjson::simdjson)

# NAME_task.cpp defines the Task called NAME_task, and all_tasks.inc lists them.
file(GLOB tasks CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *_task.cpp)
list(TRANSFORM tasks REPLACE "\\.cpp$" "")
list(JOIN tasks ", " names)
list(JOIN tasks ", &" addresses)
file(CONFIGURE OUTPUT all_tasks.inc CONTENT "extern const Task ${names};\nconstexpr const Task* kTasks[] = {&${addresses}};\n")
target_include_directories(kgen_tasks PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
