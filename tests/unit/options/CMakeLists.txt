mylna_unit_tests(options mylna_options)

# The tools' own flags are in the reference too. To mend it: cmake --build build --target update-options-doc
add_test(NAME unit.options-reference
         COMMAND sh -c "\"$0\" markdown /dev/stdout | diff - \"$1\"" $<TARGET_FILE:option-documents>
                 ${PROJECT_SOURCE_DIR}/docs/options.md)
