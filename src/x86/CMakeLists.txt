mylna_library(x86 mylna_base Zydis::Zydis asmjit::asmjit)
