mylna_unit_tests(syscalls mylna_syscalls)

find_file(MYLNA_CALL_NUMBERS asm/unistd_64.h REQUIRED)
target_compile_definitions(syscalls_tests PRIVATE MYLNA_CALL_NUMBERS="${MYLNA_CALL_NUMBERS}")
