mylna_unit_tests(debuginfo mylna_dwarf)
add_dependencies(debuginfo_tests mylna-broker)
