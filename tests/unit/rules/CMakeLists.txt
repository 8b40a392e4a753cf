mylna_unit_tests(rules mylna_tools)
