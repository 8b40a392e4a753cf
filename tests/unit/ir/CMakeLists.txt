mylna_unit_tests(ir mylna_ir)
