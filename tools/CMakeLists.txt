find_library(ZSTD_LIBRARY zstd REQUIRED)

kgen_library(tools kgen_tasks)
target_link_libraries(kgen_tools PRIVATE kgen_batch kgen_cuda kgen_project nlohmann_json::nlohmann_json
                      simdjson::simdjson ${ZSTD_LIBRARY})
kgen_embed(tools stats/page.html stats/page.css stats/page.js stats/real_kernels.json export/to_parquet.py
           count_tokens.py)
