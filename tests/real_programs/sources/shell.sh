# Pipes, subshells, traps and jobs, for bash and for BusyBox's shell.
trap 'echo trapped' USR1
kill -USR1 $$
total=0
for i in $(seq 200); do total=$((total + i * i)); done
echo "$total"
seq 2000 | sort -r | gzip | gunzip | sha256sum
(exit 3) &
wait $!
echo "status $?"
awk 'BEGIN { for (i = 1; i < 1000; i++) s += 1 / i; printf "%.9f\n", s }'
