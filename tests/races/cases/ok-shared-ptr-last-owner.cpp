// about: the last owner's destructor reads what the others wrote; libstdc++ decides that it is last by a plain load of both counts
// build: g++ -std=c++17 -O2 -g
// expect: clean
#include <chrono>
#include <cstdio>
#include <memory>
#include <thread>

struct Tally {
    long parts[3] = {};
    ~Tally() { std::printf("%ld\n", parts[0] + parts[1] + parts[2]); }
};

int main() {
    auto tally = std::make_shared<Tally>();
    std::thread threads[3];
    for (int i = 0; i < 3; i++)
        threads[i] = std::thread([tally, i] {
            std::this_thread::sleep_for(std::chrono::milliseconds(40 * (i + 1)));
            tally->parts[i] = i + 1;
        });
    tally.reset();
    for (auto &thread : threads) thread.join();
}
