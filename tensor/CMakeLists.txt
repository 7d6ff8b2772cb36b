kgen_library(tensor kgen_cuda kgen_language)
file(GLOB texts RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} CONFIGURE_DEPENDS operators/*.txt programs/*.txt)
kgen_embed(tensor ${texts})
