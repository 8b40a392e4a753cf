complete -W '--dump --zero --instr=on --instr=off --kill --stat --back -e --long --vgdb-prefix= --help --version' mylna-control callgrind_control
