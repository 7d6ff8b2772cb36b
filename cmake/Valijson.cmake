# Sets VALIJSON_INCLUDE_DIR. conda-forge lacks Valijson, which is headers only, so it may have to be fetched.

function(kgen_fetch_valijson folder)
  file(MAKE_DIRECTORY ${folder}/lists/partial)
  set(archive ${folder}/release.tar.gz)
  file(DOWNLOAD https://github.com/tristanpenman/valijson/archive/refs/tags/v1.0.tar.gz ${archive}
       INACTIVITY_TIMEOUT 20 TLS_VERIFY ON STATUS ignored)
  file(SHA256 ${archive} hash)
  if(hash STREQUAL 6b9f0bc89880feb3fe09aa469cd81f6168897d2fbb4e715853da3b94afd3779a)
    file(ARCHIVE_EXTRACT INPUT ${archive} DESTINATION ${folder})
    return()
  endif()
  # Many clusters reach only their package mirrors. With lists of its own, apt needs no root.
  set(apt "apt-get -qq -o Dir::State::Lists=\"$PWD/lists\" -o Dir::Cache=\"$PWD\"")
  execute_process(COMMAND sh -c "${apt} update && ${apt} download libvalijson-dev && dpkg-deb -x *.deb ."
                  WORKING_DIRECTORY ${folder})
endfunction()

find_path(VALIJSON_INCLUDE_DIR valijson/validator.hpp PATHS ENV VALIJSON_INCLUDE_DIR ${KGEN_SYSTEM_VALIJSON})
if(NOT VALIJSON_INCLUDE_DIR)
  set(folder ${CMAKE_CURRENT_BINARY_DIR}/valijson)
  kgen_fetch_valijson(${folder})
  find_path(VALIJSON_INCLUDE_DIR valijson/validator.hpp PATHS ${folder}/valijson-1.0/include ${folder}/usr/include)
endif()
if(NOT VALIJSON_INCLUDE_DIR)
  message(FATAL_ERROR "Valijson came from neither GitHub nor apt. Unpack it, and set VALIJSON_INCLUDE_DIR=PATH/include.")
endif()
