// about: a late thread finds a static local's guard set by an inline byte load, and calls nothing before it uses the object
// build: g++ -std=c++17 -O2 -g
// expect: clean
#include <chrono>
#include <cstdio>
#include <map>
#include <thread>

__attribute__((noinline)) int price(int item) {
    static const std::map<int, int> prices = {{1, 10}, {2, 20}, {3, 30}};
    return prices.at(item);
}

int main() {
    int found[3];
    std::thread threads[3];
    for (int i = 0; i < 3; i++)
        threads[i] = std::thread([&found, i] {
            std::this_thread::sleep_for(std::chrono::milliseconds(40 * i));
            found[i] = price(i + 1);
        });
    for (auto &thread : threads) thread.join();
    std::printf("%d\n", found[0] + found[1] + found[2]);
}
