# Signals, pipes, a socket pair, and a program that renames itself.
use strict;
use warnings;
use Socket;

$| = 1;
local $SIG{ALRM} = sub { die "alarm\n" };
print eval { alarm 1; sleep 1 while 1; } // $@;

open my $child, '-|', 'echo', 'from a child' or die $!;
print <$child>;
close $child;

socketpair my $near, my $far, AF_UNIX, SOCK_STREAM, 0 or die $!;
if (!fork) {
    syswrite $far, join(' ', map { $_ * $_ } 1 .. 9) . "\n";
    exit 3;
}
print scalar <$near>;
wait;
print $? >> 8, "\n";

$0 = 'renamed';
open my $name, '<', '/proc/self/comm' or die $!;
print <$name>;
