"""usage: clients.py SERVER COMMAND...  Starts the server, uses it, prints its answers and stops it."""

import gzip
import hashlib
import http.client
import signal
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

POSTGRES = "/usr/lib/postgresql/15/bin"


def output_of(*command: str) -> str:
    client = subprocess.run(command, text=True, capture_output=True)
    if client.returncode != 0:
        sys.exit(f"{command[0]} failed: {client.stderr}")
    return client.stdout


def listens(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def use_redis() -> None:
    def ask(*words: str) -> str:
        return output_of("redis-cli", "-h", "127.0.0.1", *words)

    output_of("redis-benchmark", "-h", "127.0.0.1", "-n", "500", "-c", "4", "-t", "set,incr,lpop,hset,zadd,lrange_100")
    print(ask("EVAL", "for i = 1, 3000 do redis.call('ZADD', 'z', i * 7 % 101, 'm' .. i); "
                      "redis.call('PFADD', 'p', i) end "
                      "return {redis.call('ZRANK', 'z', 'm77'), redis.call('PFCOUNT', 'p')}", "0"))
    ask("BGSAVE")
    while "rdb_bgsave_in_progress:1" in ask("INFO", "persistence"):
        time.sleep(0.05)
    print(ask("DEBUG", "RELOAD", "NOSAVE"), ask("DEBUG", "DIGEST-VALUE", "z", "p"), ask("GET", "counter:__rand_int__"))


def use_nginx() -> None:
    connection = http.client.HTTPConnection("127.0.0.1", 8080)
    for path in ("/files/GPL-3", "/items/42/blue", "/items/x", "/again/files/GPL-2", "/again/items/7/red"):
        for headers in ({"Accept": "*/*"}, {"Accept-Encoding": "gzip"}, {"Range": "bytes=3-9"}):
            connection.request("GET", path, headers=headers)
            answer = connection.getresponse()
            body = gzip.decompress(answer.read()) if answer.getheader("Content-Encoding") else answer.read()
            print(path, answer.status, hashlib.sha1(body).hexdigest())


def use_memcached() -> None:
    def converse(client: int) -> int:
        with socket.create_connection(("127.0.0.1", 11211)) as connection, connection.makefile("rb") as answers:
            stored = 0
            for number in range(300):
                connection.sendall(b"set key%d 0 0 4\r\n%4d\r\nadd count 0 0 1 noreply\r\n0\r\nincr count 1\r\n"
                                   % (number % 50, client))
                stored += answers.readline() == b"STORED\r\n" and answers.readline().strip().isdigit()
            return stored

    with ThreadPoolExecutor(6) as clients:
        print(list(clients.map(converse, range(6))))


def use_postgres() -> None:
    output_of(f"{POSTGRES}/pgbench", "-h", "127.0.0.1", "-i", "-I", "dtGp", "-q", "postgres")
    output_of(f"{POSTGRES}/pgbench", "-h", "127.0.0.1", "-c", "2", "-t", "40", "--random-seed=1", "postgres")
    print(output_of(f"{POSTGRES}/psql", "-h", "127.0.0.1", "-At", "postgres", "-c", """
        SELECT (SELECT sum(abalance) FROM pgbench_accounts) = (SELECT sum(delta) FROM pgbench_history);
        SET force_parallel_mode = on;
        SELECT md5(jsonb_agg(t ORDER BY t.k)::text) FROM
          (SELECT aid % 17 AS k, avg(sqrt(aid::numeric)) FROM pgbench_accounts WHERE aid < 3000 GROUP BY 1) t"""))


def postgres_is_ready() -> bool:
    return subprocess.run([f"{POSTGRES}/pg_isready", "-q", "-h", "127.0.0.1"]).returncode == 0


def main() -> int:
    is_ready, use, stop = {"redis": (lambda: listens(6379), use_redis, signal.SIGTERM),
                           "nginx": (lambda: listens(8080), use_nginx, signal.SIGQUIT),
                           "memcached": (lambda: listens(11211), use_memcached, signal.SIGTERM),
                           "postgres": (postgres_is_ready, use_postgres, signal.SIGINT)}[sys.argv[1]]
    if sys.argv[1] == "postgres":
        output_of(f"{POSTGRES}/initdb", "--no-sync", "--auth=trust", "data")
    with open("server-output", "wb") as log, subprocess.Popen(sys.argv[2:], stdout=log, stderr=log) as server:
        try:
            while server.poll() is None and not is_ready():
                time.sleep(0.05)
            use()
        finally:
            server.send_signal(stop)
    return server.returncode


if __name__ == "__main__":
    sys.exit(main())
