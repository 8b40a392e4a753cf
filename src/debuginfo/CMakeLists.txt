find_library(IBERTY_LIBRARY iberty REQUIRED)
mylna_library(debuginfo mylna_broker ${IBERTY_LIBRARY})
