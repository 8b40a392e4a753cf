find_library(IBERTY_LIBRARY iberty REQUIRED)
mylna_library(debuginfo mylna_base ${IBERTY_LIBRARY})
