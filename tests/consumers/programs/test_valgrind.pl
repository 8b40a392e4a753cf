# usage: perl test_valgrind.pl CHECKER PROGRAM
use strict;
use warnings;
use Test::Valgrind::Action;
use Test::Valgrind::Command;
use Test::Valgrind::Session;
use Test::Valgrind::Tool;

# The module's own commands run Perl scripts.
package Program {
    use parent -norequire, 'Test::Valgrind::Command';
    sub env { () }
}

my ($checker, $program) = @ARGV;
Test::Valgrind::Session->new(valgrind => $checker, no_def_supp => 1, allow_no_supp => 1)->run(
    command => Program->new(args => [$program]),
    tool    => Test::Valgrind::Tool->new(tool => 'memcheck'),
    action  => Test::Valgrind::Action->new(action => 'Test'),
);
