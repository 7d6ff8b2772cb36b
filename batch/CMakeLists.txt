# Records come through the RecordSource interface, so this links neither the generators nor LLVM.
kgen_library(batch kgen_schemas)
