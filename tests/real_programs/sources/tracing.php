<?php
// The tracing JIT, PCRE2's JIT, fibers and the cycle collector.
function mix(int $rounds): int {
    $hash = 0;
    for ($i = 0; $i < $rounds; $i++) $hash = ($hash * 31 + ($i % 7 ? $i : (int) sqrt($i))) & 0xFFFFFFF;
    return $hash;
}

$fiber = new Fiber(function () { for ($i = 1; ; $i++) Fiber::suspend(mix(1000 * $i)); });
$words = [$fiber->start()];
for ($i = 0; $i < 30; $i++) $words[] = base_convert((string) $fiber->resume(), 10, 36);
$matches = 0;
for ($i = 0; $i < 2000; $i++) {
    $node = new stdClass;
    $node->self = $node;
    $matches += preg_match_all('/[a-m]\d|' . $words[$i % 31] . '/', str_repeat($words[$i % 29], $i % 11));
}
sort($words, SORT_STRING);
echo gc_collect_cycles(), " $matches ", hash('sha256', json_encode($words)), "\n";
echo opcache_get_status()['jit']['on'] ? "compiled\n" : exit(1);
echo FFI::cdef('int planted_bugs(void);', $argv[1])->planted_bugs(), "\n";
