kgen_library(dataset_tools kgen_schemas kgen_run)
target_link_libraries(kgen_dataset_tools PRIVATE kgen_emit kgen_compile nlohmann_json::nlohmann_json TBB::tbb)
