// about: private streams and regular expressions fill the caches of the shared ctype facet, and cout may be shared
// build: g++ -std=c++17 -O0 -g
// build: g++ -std=c++17 -O2
// expect: clean
#include <iostream>
#include <regex>
#include <sstream>
#include <thread>

static void work() {
    std::ostringstream text;
    text << 12;
    if (std::regex_match(text.str(), std::regex("1[0-9]"))) std::cout << "";
}

int main() {
    std::thread first(work), second(work);
    first.join();
    second.join();
}
