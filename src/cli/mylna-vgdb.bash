complete -W '--pid= --vgdb-prefix= --wait= --cmd-time-out= --help -c -l help status v.info v.set v.clo v.kill
  leak_check block_list who_points_at xb get_vbits make_memory check_memory xtmemory' mylna-vgdb
