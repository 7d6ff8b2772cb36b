# Has BOLT lay out PROGRAM by PROFILE. The program as it was linked stays in tuning/ beside it, for recording a profile.

cmake_path(GET PROGRAM PARENT_PATH build)
set(folder ${build}/tuning)
file(ARCHIVE_EXTRACT INPUT ${PROFILE} DESTINATION ${folder})
file(RENAME ${PROGRAM} ${folder}/linked)

# A profile only steers the layout, and BOLT leaves alone the functions that have changed since it was recorded.
execute_process(COMMAND ${BOLT} linked -o ${PROGRAM} -data profile.yaml -lite
                        -reorder-blocks=ext-tsp -reorder-functions=cdsort -split-functions -split-all-cold -split-eh
                        -plt=hot
                WORKING_DIRECTORY ${folder} OUTPUT_FILE ${folder}/bolt.log ERROR_FILE ${folder}/bolt.log
                RESULT_VARIABLE status)
if(NOT status EQUAL 0)
  message(WARNING "BOLT failed (${status}), so kgen will be slower. It needs 3 GB of memory; see ${folder}/bolt.log")
  file(COPY_FILE ${folder}/linked ${PROGRAM})
endif()
