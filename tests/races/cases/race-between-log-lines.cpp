// about: writing to cout does not order two threads
// build: g++ -std=c++17 -O2 -g
// expect: Possible data race during (read|write) of size 4
#include <chrono>
#include <iostream>
#include <thread>

int count;

static void work(int delay) {
    std::this_thread::sleep_for(std::chrono::milliseconds(delay));
    std::cout << "start\n";
    count++;  // BUG
    std::cout << "end\n";
}

int main() {
    std::thread first(work, 0), second(work, 50);
    first.join();
    second.join();
}
