// about: the cycle that read locks left open is closed once one of them is a write lock
// build: g++ -std=c++17 -O0 -g
// expect: lock order
#include <mutex>
#include <shared_mutex>

std::shared_mutex table;
std::mutex counter;

template <class Outer, class Inner, class First, class Second>
void nest(First &first, Second &second) {
    Outer outer(first);
    Inner inner(second);
}

int main() {
    using Read = std::shared_lock<std::shared_mutex>;
    using Hold = std::lock_guard<std::mutex>;
    nest<Read, Hold>(table, counter);
    nest<Hold, Read>(counter, table);
    nest<std::lock_guard<std::shared_mutex>, Hold>(table, counter);
}
