find_package(zydis REQUIRED)
find_package(asmjit REQUIRED)
mylna_library(x86 mylna_base Zydis::Zydis asmjit::asmjit)
