mylna_unit_tests(engine mylna_tool)
