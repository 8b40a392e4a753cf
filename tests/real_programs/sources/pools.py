"""Processes that are forked beside a pool's threads, and that start threads of their own."""

import hashlib
import multiprocessing
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor


def digest(seed: int) -> str:
    with ThreadPoolExecutor(2) as threads:
        return "".join(threads.map(lambda n: hashlib.sha1(bytes(n * seed)).hexdigest()[:4], (1000, 3000)))


def count(counter, queue) -> None:
    for _ in range(200):
        with counter.get_lock():
            counter[0] += 1
    queue.put(digest(1))


if __name__ == "__main__":
    context = multiprocessing.get_context("fork")
    with context.Pool(2, maxtasksperchild=1) as pool:
        print(pool.map(digest, range(12), chunksize=1))
    with ProcessPoolExecutor(2, context) as executor:
        print(list(executor.map(digest, range(4))))
    counter, queue = context.Array("i", 1), context.Queue()
    children = [context.Process(target=count, args=(counter, queue)) for _ in range(3)]
    for child in children:
        child.start()
    print([queue.get() for _ in children])
    for child in children:
        child.join()
    print(counter[0], [child.exitcode for child in children])
