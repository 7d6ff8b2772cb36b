kgen_library(tasks kgen_judge)
target_link_libraries(kgen_tasks PRIVATE simdjson::simdjson)
