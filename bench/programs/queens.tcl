# Counts the ways to place queens, with lists and recursion.
proc place {size placed} {
  set row [llength $placed]
  if {$row == $size} {return 1}
  set ways 0
  for {set column 0} {$column < $size} {incr column} {
    set distance $row
    set free 1
    foreach other $placed {
      if {$other == $column || abs($other - $column) == $distance} {set free 0; break}
      incr distance -1
    }
    if {$free} {incr ways [place $size [concat $placed $column]]}
  }
  return $ways
}
for {set round 0} {$round < [lindex $argv 0]} {incr round} {puts [place 8 {}]}
