mylna_library(debuginfo mylna_broker imported::iberty)
